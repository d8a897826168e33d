package counters

import (
	"slices"
	"strings"
)

// Name identifies a counter.
type Name struct{ Group, Counter string }

// The framework's groups. The trailing spaces are Hadoop's.
const (
	fileSystem   = "File System Counters"
	job          = "Job Counters "
	framework    = "Map-Reduce Framework"
	inputFormat  = "File Input Format Counters "
	outputFormat = "File Output Format Counters "
)

// groupOrder gives the names by which the framework's groups sort among users' groups.
var groupOrder = map[string]string{
	fileSystem:   "\x001",
	job:          "\x002",
	framework:    "\x003",
	inputFormat:  "org.apache.hadoop.mapreduce.lib.input.FileInputFormatCounter",
	outputFormat: "org.apache.hadoop.mapreduce.lib.output.FileOutputFormatCounter",
}

// builtIn lists the framework's counters in the order in which they print.
var builtIn []Name

// Framework returns the counters that any job may have, apart from those of [StoreBytes].
func Framework() []Name { return slices.Clone(builtIn) }

func define(group, counter string) Name {
	builtIn = append(builtIn, Name{group, counter})
	return Name{group, counter}
}

// The framework's counters, under Hadoop's names and in its order.
var (
	FailedMaps      = define(job, "Failed map tasks")
	FailedReduces   = define(job, "Failed reduce tasks")
	KilledMaps      = define(job, "Killed map tasks")
	KilledReduces   = define(job, "Killed reduce tasks")
	LaunchedMaps    = define(job, "Launched map tasks")
	LaunchedReduces = define(job, "Launched reduce tasks")

	MapInputRecords      = define(framework, "Map input records")
	MapOutputRecords     = define(framework, "Map output records")
	MapOutputBytes       = define(framework, "Map output bytes")
	MapMaterializedBytes = define(framework, "Map output materialized bytes")
	CombineInputRecords  = define(framework, "Combine input records")
	CombineOutputRecords = define(framework, "Combine output records")
	ReduceInputGroups    = define(framework, "Reduce input groups")
	ReduceShuffleBytes   = define(framework, "Reduce shuffle bytes")
	ReduceInputRecords   = define(framework, "Reduce input records")
	ReduceOutputRecords  = define(framework, "Reduce output records")
	SpilledRecords       = define(framework, "Spilled Records")
	ShuffledMaps         = define(framework, "Shuffled Maps ")
	MergedMapOutputs     = define(framework, "Merged Map outputs")

	BytesRead    = define(inputFormat, "Bytes Read")
	BytesWritten = define(outputFormat, "Bytes Written")
)

// StoreBytes names the count of bytes "read" from, or "written" to, stores of a scheme.
func StoreBytes(scheme, verb string) Name {
	return Name{fileSystem, strings.ToUpper(scheme) + ": Number of bytes " + verb}
}
