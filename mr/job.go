package mr

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/task"
)

// Job is a MapReduce job whose map output has values of type V. Only Map is required.
type Job[V any] struct {
	// Map is called once for each split of the input.
	Map func(*Task, *Split, *Emitter[V]) error

	// Fold merges two values of a key. It must be associative, and is applied as
	// early as possible, so that Reduce sees one value for each key. It is the
	// fastest way to aggregate, above all when V holds no strings or slices.
	Fold func(earlier, later V) V

	// Combine shrinks map output before it is stored, for jobs that Fold does not
	// suit. It is called any number of times, each with some sorted records of one partition.
	Combine func(*Task, *Records[V], *Emitter[V]) error

	// Reduce is called once for each reducer, with all its records in key order.
	// Without it each record is written as its key, a tab and its value.
	Reduce func(*Task, *Records[V], *Output) error

	// Partition returns a record's reducer, from 0 to reducers-1. The default is
	// Hadoop's hash of the key's group.
	Partition func(key []byte, value V, reducers int) int

	// Group returns how many of a key's first bytes name its group. The rest
	// only orders the group's values, which makes a secondary sort. The default is the whole key.
	Group func(key []byte) int

	// Codec stores values between map and reduce. None is needed for numbers,
	// strings and []byte, nor for structs and arrays of these.
	Codec Codec[V]
}

// Definition is a job with a name, ready for [Main].
type Definition task.Definition

// Define names a job. As Hadoop's setup does, setUp runs once in every task,
// before any records; an error from it ends the job with no retry.
func Define[V any](name string, setUp func(*Conf) (Job[V], error)) Definition {
	return Definition(task.Define(name, func(t *task.Task) (*task.Program, error) {
		c := &Conf{task: t, options: t.Conf.Reader()}
		job, err := setUp(c)
		if err := cmp.Or(c.options.Err(), err); err != nil {
			return nil, err
		}
		return newProgram(t, job)
	}))
}

// Main runs the task that a coordinator started this program for, and exits.
func Main(jobs ...Definition) {
	var definitions []task.Definition
	var names []string
	for _, job := range jobs {
		definitions = append(definitions, task.Definition(job))
		names = append(names, task.Definition(job).Name())
	}
	if !protocol.IsAssigned() {
		fmt.Fprintf(os.Stderr, "This program holds kubereduce jobs. Run one with:\n\n  coordinator run %s -task %s INPUT... OUTPUT\n", strings.Join(names, "|"), os.Args[0])
		os.Exit(2)
	}
	os.Exit(task.Main(context.Background(), definitions...))
}

// Permanent marks an error that another attempt would meet again, such as a
// malformed record, so that it ends the job at once.
func Permanent(err error) error { return failure.Permanent.Mark(err) }

// Number is what [Sum] adds.
type Number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// Sum is a Fold that adds.
func Sum[V Number](earlier, later V) V { return earlier + later }

// None is the value of a job that needs only keys. Such a record is written with no tab.
type None struct{}
