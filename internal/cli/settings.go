package cli

import (
	"github.com/kubereduce/kubereduce/internal/conf"
	"github.com/kubereduce/kubereduce/internal/store"
)

// A field's variable is MR_ and its name. No field has an envconfig name tag,
// with which it would fall back on the name without the prefix, such as PATH.

// StoreSettings are those of every command that reaches a store.
type StoreSettings struct {
	FS      string `flag:"fs dfs" arg:"LOCATION" desc:"The base of inputs and outputs that have no scheme"`
	Buckets lines  `flag:"bucket" arg:"URL" desc:"Options for one bucket, as in s3://name?region=eu-west-1; repeatable"`
}

// open returns the store, and the base for locations with no scheme.
func (s StoreSettings) open() (_ store.Store, base store.Location, err error) {
	if s.FS != "" && s.FS != "local" {
		if base, err = store.Parse(s.FS, store.Location{}); err != nil {
			return nil, base, err
		}
	}
	opened, err := store.New(s.Buckets)
	return opened, base, err
}

// CodeSettings say what a task runs. Replay takes them too, as corrections.
type CodeSettings struct {
	Defines   lines     `flag:"D" arg:"NAME=VALUE" ignored:"true" desc:"A job option, also written -DNAME=VALUE; repeatable"`
	Conf      conf.Conf `desc:"Job options as a JSON object"`
	ConfFiles lines     `flag:"conf additionalconfspec" arg:"FILE" split_words:"true" desc:"Job options from a Hadoop XML file; repeatable"`
	Task      string    `flag:"task" arg:"LOCATION" desc:"Your own Go job's binary"`
	File      lines     `flag:"file" arg:"PATH..." rule:"words" desc:"Files to put in each task's folder"`
	Files     lines     `flag:"files" arg:"A,B#NAME" desc:"Files or folders for each task's folder, from any store; #NAME renames one"`
	Archives  lines     `flag:"archives" arg:"A,B#NAME" desc:"Archives to unpack there: .zip, .jar, .tar, .tar.gz or .tgz"`
	Memory    string    `flag:"memory" arg:"SIZE" desc:"The engine's budget in one task (512Mi; in a pod, half its memory limit)"`

	Mapper   string `flag:"mapper" arg:"COMMAND" rule:"first" desc:"Streaming: the map command"`
	Combiner string `flag:"combiner" arg:"COMMAND" rule:"first" desc:"Streaming: the combine command"`
	Reducer  string `flag:"reducer" arg:"COMMAND" rule:"first" desc:"Streaming: the reduce command, aggregate, or NONE"`
	Cmdenv   lines  `flag:"cmdenv" arg:"NAME=VALUE" desc:"Streaming: a variable for the scripts; repeatable"`
}

// HadoopSettings are the rest of Hadoop Streaming's flags.
type HadoopSettings struct {
	Partitioner  string `flag:"partitioner" arg:"CLASS" rule:"first" desc:"Streaming: org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner"`
	Inputformat  string `flag:"inputformat" arg:"CLASS" rule:"first" desc:"TextInputFormat, KeyValueTextInputFormat or NLineInputFormat"`
	Outputformat string `flag:"outputformat" arg:"CLASS" rule:"first" desc:"Streaming: TextOutputFormat"`
	IO           string `flag:"io" arg:"FORMAT" rule:"first" desc:"Streaming: text or keyonlytext"`
	LazyOutput   bool   `flag:"lazyOutput" split_words:"true" desc:"Write no part that would be empty"`

	// Old spellings, and flags that have no meaning here. Help leaves them out.
	Jobconf       lines `flag:"jobconf" arg:"NAME=VALUE" ignored:"true"`
	CacheFiles    lines `flag:"cacheFile" arg:"LOCATION#NAME" ignored:"true"`
	CacheArchives lines `flag:"cacheArchive" arg:"LOCATION#NAME" ignored:"true"`
	Libjars       lines `flag:"libjars" arg:"JARS" ignored:"true"`
	Inputreader   lines `flag:"inputreader" arg:"SPEC" ignored:"true"`

	JT             lines `flag:"jt" arg:"HOST" ignored:"true" rule:"idle"`
	TokenCacheFile lines `flag:"tokenCacheFile" arg:"FILE" ignored:"true" rule:"idle"`
	Mapdebug       lines `flag:"mapdebug" arg:"COMMAND" ignored:"true" rule:"idle"`
	Reducedebug    lines `flag:"reducedebug" arg:"COMMAND" ignored:"true" rule:"idle"`
	Background     bool  `flag:"background" ignored:"true" rule:"idle"`
	Verbose        bool  `flag:"verbose" ignored:"true" rule:"idle"`
	Debug          bool  `flag:"debug" ignored:"true" rule:"idle"`
}

// ClusterSettings are for -runner kubernetes.
type ClusterSettings struct {
	Image        string `flag:"image" arg:"IMAGE" desc:"Kubernetes: the image that runs the tasks"`
	ProgramImage string `flag:"program-image" arg:"IMAGE" split_words:"true" desc:"Kubernetes: a kubereduce image that supplies the task program, if -image lacks it"`
	Namespace    string `flag:"namespace" arg:"NAME" desc:"Kubernetes: where tasks run (that of the pod, or of the context)"`
	PodTemplate  string `flag:"pod-template" arg:"FILE" split_words:"true" desc:"Kubernetes: a PodTemplateSpec that task pods start from"`
	StartTimeout string `flag:"start-timeout" arg:"DURATION" split_words:"true" desc:"Kubernetes: how long tasks may wait for pods while none runs (10m)"`
	OwnJob       string `split_words:"true" desc:"Kubernetes: the Job that the coordinator is a pod of; the chart sets it"`
}

// runSettings are those of coordinator run.
type runSettings struct {
	Job    string `desc:"delaycount, wordcount, sort, streaming, or a job in the -task binary"`
	Input  lines  `flag:"input" arg:"PATH..." rule:"words" desc:"Files, folders, globs or comma lists of them; repeatable"`
	Output string `flag:"output" arg:"FOLDER" rule:"first" desc:"The folder for the result"`
	StoreSettings

	Reducers    string      `flag:"numReduceTasks" arg:"N" rule:"first" desc:"The number of reducers (1); 0 is map-only"`
	Sorted      bool        `flag:"sorted" desc:"Give reducers key ranges, so that the parts joined are in key order"`
	Runner      string      `flag:"runner" arg:"NAME" desc:"local or kubernetes (local)"`
	Parallelism string      `flag:"parallelism" arg:"N" desc:"Tasks at once (the cores; 4 on Kubernetes)"`
	Overwrite   bool        `flag:"overwrite" desc:"Replace an earlier result, once the new one is ready"`
	Resume      bool        `flag:"resume" desc:"Keep the finished maps of a failed run, if nothing has changed"`
	Require     expressions `flag:"require" arg:"EXPR" desc:"A test on the final counters; if one is false, nothing is published; repeatable"`
	DryRun      bool        `flag:"dry-run" split_words:"true" desc:"Print the plan and stop"`
	Work        string      `flag:"work" arg:"LOCATION" desc:"Another home for intermediate data (the output's _temporary)"`
	Logs        string      `flag:"logs" arg:"LOCATION" desc:"Another home for task logs (the output's _logs)"`
	Time        string      `flag:"time" arg:"TIME" desc:"A date or RFC 3339 time that fills ${YEAR} and the like (the scheduled time, else now, in UTC)"`
	TimeOffset  string      `flag:"time-offset" arg:"OFFSET" split_words:"true" desc:"Shifts that time, as in -1d or -90m"`
	LogFormat   string      `flag:"log-format" arg:"FORMAT" split_words:"true" desc:"text or json (text)"`
	Preview     string      `flag:"preview" arg:"N" desc:"Show the first N lines of the output in the log"`

	CodeSettings
	HadoopSettings
	ClusterSettings
}
