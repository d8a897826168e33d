package conf

import (
	"cmp"
	"regexp"
	"strings"
)

// The options that kubereduce acts on. Hadoop's names are used where it has one.
const (
	JobName           = "mapreduce.job.name"
	Maps              = "mapreduce.job.maps"
	Reduces           = "mapreduce.job.reduces"
	MaxCounters       = "mapreduce.job.counters.max"
	MaxCounterGroups  = "mapreduce.job.counters.groups.max"
	TaskTimeout       = "mapreduce.task.timeout"
	MapAttempts       = "mapreduce.map.maxattempts"
	ReduceAttempts    = "mapreduce.reduce.maxattempts"
	MapSpeculative    = "mapreduce.map.speculative"
	ReduceSpeculative = "mapreduce.reduce.speculative"
	TasksPerProcess   = "mapreduce.job.jvm.numtasks"
	DefaultFS         = "fs.defaultFS"
	CacheFiles        = "mapreduce.job.cache.files"
	CacheArchives     = "mapreduce.job.cache.archives"

	InputFormat       = "mapred.input.format.class"
	Recursive         = "mapreduce.input.fileinputformat.input.dir.recursive"
	IgnoreSubfolders  = "mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs"
	MinSplitSize      = "mapreduce.input.fileinputformat.split.minsize"
	MaxSplitSize      = "mapreduce.input.fileinputformat.split.maxsize"
	LinesPerMap       = "mapreduce.input.lineinputformat.linespermap"
	MaxLineLength     = "mapreduce.input.linerecordreader.line.maxlength"
	KeyValueSeparator = "mapreduce.input.keyvaluelinerecordreader.key.value.separator"
	RecordDelimiter   = "textinputformat.record.delimiter"

	OutputFormat    = "mapred.output.format.class"
	OutputSeparator = "mapreduce.output.textoutputformat.separator"
	Compress        = "mapreduce.output.fileoutputformat.compress"
	CompressCodec   = "mapreduce.output.fileoutputformat.compress.codec"
	LazyOutput      = "kubereduce.output.lazy"
	MarkSuccess     = "mapreduce.fileoutputcommitter.marksuccessfuljobs"

	Partitioner        = "mapred.partitioner.class"
	PartitionerOptions = "mapreduce.partition.keypartitioner.options"
	PartitionFields    = "num.key.fields.for.partition"
	Comparator         = "mapreduce.job.output.key.comparator.class"
	ComparatorOptions  = "mapreduce.partition.keycomparator.options"
	KeyFieldSeparator  = "mapreduce.map.output.key.field.separator"

	Mapper   = "stream.map.streamprocessor"
	Combiner = "stream.combine.streamprocessor"
	Reducer  = "stream.reduce.streamprocessor"
	// ScriptEnvPrefix and a variable's name make the option that holds its -cmdenv value.
	ScriptEnvPrefix = "stream.addenvironment."
)

var currentNames = map[string]string{
	"mapred.job.name":                           JobName,
	"mapred.map.tasks":                          Maps,
	"mapred.reduce.tasks":                       Reduces,
	"mapreduce.job.counters.limit":              MaxCounters,
	"mapred.task.timeout":                       TaskTimeout,
	"mapred.map.max.attempts":                   MapAttempts,
	"mapred.reduce.max.attempts":                ReduceAttempts,
	"mapred.map.tasks.speculative.execution":    MapSpeculative,
	"mapred.reduce.tasks.speculative.execution": ReduceSpeculative,
	"mapred.job.reuse.jvm.num.tasks":            TasksPerProcess,
	"fs.default.name":                           DefaultFS,
	"mapred.cache.files":                        CacheFiles,
	"mapred.cache.archives":                     CacheArchives,
	"mapred.input.dir.recursive":                Recursive,
	"mapred.min.split.size":                     MinSplitSize,
	"mapred.max.split.size":                     MaxSplitSize,
	"mapred.line.input.format.linespermap":      LinesPerMap,
	"mapred.linerecordreader.maxlength":         MaxLineLength,
	"key.value.separator.in.input.line":         KeyValueSeparator,
	"mapred.textoutputformat.separator":         OutputSeparator,
	"mapred.output.compress":                    Compress,
	"mapred.output.compression.codec":           CompressCodec,
	"mapred.text.key.partitioner.options":       PartitionerOptions,
	"mapred.output.key.comparator.class":        Comparator,
	"mapred.text.key.comparator.options":        ComparatorOptions,
	"map.output.key.field.separator":            KeyFieldSeparator,
	"mapred.job.queue.name":                     "mapreduce.job.queuename",
	"mapred.job.priority":                       "mapreduce.job.priority",
	"mapred.compress.map.output":                "mapreduce.map.output.compress",
	"mapred.map.output.compression.codec":       "mapreduce.map.output.compress.codec",
	"mapred.output.compression.type":            "mapreduce.output.fileoutputformat.compress.type",
	"mapred.output.value.groupfn.class":         "mapreduce.job.output.group.comparator.class",
	"io.sort.mb":                                "mapreduce.task.io.sort.mb",
	"io.sort.factor":                            "mapreduce.task.io.sort.factor",
}

// Current returns today's name for an option that may have an old one.
func Current(name string) string { return cmp.Or(currentNames[name], name) }

// ClassName drops the package of one of the classes of Hadoop's old API.
func ClassName(class string) string {
	return strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(class), "org.apache.hadoop.mapred."), "lib.")
}

var tuningName = regexp.MustCompile(`^(yarn|dfs|ipc|io|hadoop|fs\.(s3a|gs)|mapreduce\.(framework|cluster|jobhistory|jobtracker|tasktracker|client|shuffle|local))\.` +
	`|^mapred(uce)?\..*(\.(java\.opts|memory\.mb|vcores|queuename|priority|ubertask|slowstart|log\.level|maxpercent|percent|acl-[a-z]+-job|tags|tracker|node-label-expression|running)|` +
	`\.(io\.sort|shuffle|merge|map\.output\.compress|compress\.type|algorithm\.version|create\.symlink))($|\.)`)

// WithoutEffect returns the options of c that only tune YARN, HDFS or the JVM.
func (c Conf) WithoutEffect() []string {
	var names []string
	for _, name := range c.Names() {
		if tuningName.MatchString(name) {
			names = append(names, name)
		}
	}
	return names
}

// switches gives the option and value without which another does nothing.
var switches = map[string][2]string{
	ComparatorOptions:  {Comparator, "org.apache.hadoop.mapred.lib.KeyFieldBasedComparator"},
	PartitionerOptions: {Partitioner, "org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner"},
	PartitionFields:    {Partitioner, "org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner"},
	CompressCodec:      {Compress, "true"},
}

// Incomplete returns a warning for each option of c that does nothing for lack of another.
func (c Conf) Incomplete() (warnings []string) {
	for _, name := range c.Names() {
		if needed, ok := switches[name]; ok && c[needed[0]] == "" {
			warnings = append(warnings, name+" has no effect without -D "+needed[0]+"="+needed[1])
		}
	}
	return warnings
}
