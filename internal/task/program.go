// Package task runs one attempt at a map or reduce task, for a job that is
// given as a [Program] of functions on bytes.
package task

import (
	"context"
	"io"

	"github.com/kubereduce/kubereduce/internal/conf"
	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/input"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/shuffle"
)

// Program is a job, set up for one attempt.
type Program struct {
	// Map reads the current split of a job with reducers.
	Map func(in *input.Reader, out *shuffle.Writer) error
	// EndMap, if set, follows the last Map.
	EndMap func()
	// MapMemory is what Map keeps for itself, out of the half of the task's memory that sorting has.
	MapMemory int64
	// MapOnly reads the current split of a job with no reducers.
	MapOnly func(in *input.Reader, out *Part) error
	Combine shuffle.Combiner
	Reduce  func(in *shuffle.Records, out *Part) error

	// Group returns the length of a key's grouping prefix. Nil groups by the whole key.
	Group func(key []byte) int
	// Cut returns the length of the prefix that must stay with one reducer when
	// the job is sorted. Nil means the whole key.
	Cut func(key []byte) int
	// PartPrefix comes before a part's number.
	PartPrefix string
}

// Definition is a job by name.
type Definition struct {
	name  string
	setUp func(*Task) (*Program, error)
}

// Define names a job. Its setUp runs once an attempt.
func Define(name string, setUp func(*Task) (*Program, error)) Definition {
	return Definition{name, setUp}
}

// Name returns the job's name.
func (d Definition) Name() string { return d.name }

// Check sets the job up and throws it away, to find mistakes in its options before any task starts.
func (d Definition) Check(options conf.Conf, reducers int, sorted bool) error {
	t := &Task{
		Context: context.Background(), Conf: options, Log: io.Discard,
		Plan: &protocol.Plan{Reducers: reducers, Sorted: sorted}, ID: protocol.TaskID{Phase: protocol.Reduce},
	}
	_, err := d.program(t)
	return err
}

func (d Definition) program(t *Task) (*Program, error) {
	program, err := d.setUp(t)
	if err != nil && failure.KindOf(err) == failure.Ordinary {
		err = failure.Usage.Mark(err)
	}
	return program, err
}
