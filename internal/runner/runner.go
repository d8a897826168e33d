// Package runner defines how the coordinator has tasks run, wherever they run.
package runner

import (
	"context"

	"github.com/kubereduce/kubereduce/internal/protocol"
)

// Round is one attempt at each of a list of tasks.
type Round struct {
	// Assignment reaches the task program as its Env. The runner adds
	// [protocol.IndexVariable]: the position of the task in Tasks.
	protocol.Assignment
	// Parallelism is how many of the tasks may run at once.
	Parallelism int
}

// EventKind says what happened to an attempt.
type EventKind int

const (
	// Started means that the task's process is running.
	Started EventKind = iota
	// Ended means that the process is gone. Its result, if it has one, is in the store.
	Ended
	// Lost means that the attempt is gone through no fault of its own: it was
	// evicted, or its Job was deleted.
	Lost
	// Notice is something that the user should see, such as why a pod waits.
	Notice
	// Fatal means that the run cannot go on.
	Fatal
)

// Event is news from a runner. An event may come twice, or after its round was stopped.
type Event struct {
	Kind  EventKind
	Round string
	// Task is the task's number, not its position in the round.
	Task int
	// Text is a Notice, or how an attempt Ended or was Lost.
	Text string
	// Err is the cause of a Fatal event.
	Err error
}

// Runner starts rounds and reports on them. It never retries a task, and what
// it says never makes one count as done: only a result in the store does.
// Its methods are called from one goroutine, and never wait for Events to be read.
type Runner interface {
	// Start runs a round. Every task of it ends in an Ended or a Lost event.
	Start(ctx context.Context, round Round) error
	// Adopt reports on a round that an earlier coordinator of this run started.
	// The tasks of one that no longer exists are Lost.
	Adopt(ctx context.Context, round Round) error
	// Kill ends one attempt of a round, to make room for the others.
	Kill(ctx context.Context, id string, task int) error
	// Release lets go of a round whose attempts have all ended or stored a result.
	Release(ctx context.Context, id string) error
	// Stop ends whatever is left of a round.
	Stop(ctx context.Context, id string) error
	// Events delivers the news of all rounds.
	Events() <-chan Event
}
