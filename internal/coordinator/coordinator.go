// Package coordinator runs a job: it plans it, has a runner make attempts at its
// tasks, chooses one attempt for each, and publishes their parts.
//
//	plan → claim the output → take over dead runs → maps → reducers → publish → clean up
//
// It alone decides what counts, so no store needs conditional writes, and it
// never calls a job's code.
package coordinator

import (
	"log/slog"
	"time"

	"github.com/kubereduce/kubereduce/internal/conf"
	"github.com/kubereduce/kubereduce/internal/counters"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/runner"
	"github.com/kubereduce/kubereduce/internal/ship"
	"github.com/kubereduce/kubereduce/internal/store"
)

// DefaultPatience is how long a heartbeat must be still before its owner counts as dead.
const DefaultPatience = 15 * time.Second

// Coordinator holds what a run works with.
type Coordinator struct {
	Store  store.Store
	Runner runner.Runner
	Log    *slog.Logger
	// Show, if set, is told of progress.
	Show func(Progress)
	// Patience is DefaultPatience, and all other waits are in proportion to it.
	Patience time.Duration
}

// Job is what the user asked for.
type Job struct {
	// Run is the run's id.
	Run string
	// Replaceable says that, if this coordinator is stopped, another will carry on under the same id.
	Replaceable bool
	// NoSuccessor, if set, tells one that has been stopped why none will after all, or "".
	NoSuccessor func() string

	Name   string
	Inputs []string
	// Base holds the inputs that have no scheme.
	Base   store.Location
	Output store.Location
	// Work and Logs, if set, are other homes for intermediate data and task logs.
	Work, Logs store.Location
	// Buckets are the options that tasks need to open the same store.
	Buckets []string

	Conf     conf.Conf
	Reducers int
	Sorted   bool
	Files    []ship.Source
	// Program is the user's task binary, if any.
	Program *ship.Source

	Parallelism int
	Memory      int64
	// Runner and Image are only for telling the user.
	Runner, Image string

	Overwrite, Resume, DryRun bool
	// Require, if set, may refuse the final counters.
	Require func(counters.Set) error
}

// Progress is how far a run has come.
type Progress struct {
	Map, Reduce PhaseProgress
	// Status is the latest that a task has set.
	Status string
}

// PhaseProgress is a fraction from 0 to 1 of some bytes. A phase that a job lacks has no tasks.
type PhaseProgress struct {
	Tasks    int
	Fraction float64
	Bytes    int64
}

// Outcome is what a run has to show, whether or not it succeeded.
type Outcome struct {
	// Counters is nil unless the run got as far as starting tasks.
	Counters counters.Set
	// FailedTask is the task that ended the run, if one did.
	FailedTask *protocol.TaskID
	// HandedOver says that the run was stopped, and left for a successor.
	HandedOver bool
}
