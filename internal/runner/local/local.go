// Package local runs tasks on this machine.
package local

import (
	"context"
	"slices"
	"sync"

	"github.com/kubereduce/kubereduce/internal/runner"
)

// Launch makes the attempt at an index of a round, and says how it ended. It
// returns soon after ctx ends.
type Launch func(ctx context.Context, round runner.Round, index int) string

// Runner makes a number of attempts at once, over all its rounds. Only backups go beyond that number.
type Runner struct {
	launch Launch
	events *runner.Queue

	mutex sync.Mutex
	free  int
	// rounds has the latest last. That goes first, so that a doomed job fails soon.
	rounds []*round

	life    context.Context
	end     context.CancelFunc
	workers sync.WaitGroup
}

type round struct {
	runner.Round
	next     int
	cancels  map[int]context.CancelFunc
	killed   map[int]bool
	attempts sync.WaitGroup
}

// New returns a Runner, which must be closed.
func New(parallelism int, launch Launch) *Runner {
	r := &Runner{launch: launch, free: parallelism}
	r.life, r.end = context.WithCancel(context.Background())
	r.events = runner.NewQueue(r.life)
	return r
}

// Events implements [runner.Runner].
func (r *Runner) Events() <-chan runner.Event { return r.events.Events() }

// Start implements [runner.Runner].
func (r *Runner) Start(_ context.Context, description runner.Round) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.rounds = append(r.rounds, &round{Round: description, cancels: map[int]context.CancelFunc{}, killed: map[int]bool{}})
	r.dispatch()
	return nil
}

// Adopt implements [runner.Runner]. Local tasks end with their coordinator, so all are lost.
func (r *Runner) Adopt(_ context.Context, description runner.Round) error {
	for _, task := range description.Tasks {
		r.events.Put(runner.Event{Kind: runner.Lost, Round: description.ID, Task: task, Text: "it ended with its coordinator"})
	}
	return nil
}

// Kill implements [runner.Runner].
func (r *Runner) Kill(_ context.Context, id string, task int) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, round := range r.rounds {
		if round.ID == id {
			if round.killed[task] = true; round.cancels[task] != nil {
				round.cancels[task]()
			}
		}
	}
	return nil
}

// Release implements [runner.Runner].
func (r *Runner) Release(_ context.Context, id string) error {
	r.remove(id, false)
	return nil
}

// Stop implements [runner.Runner]. It returns once the round's attempts have ended.
func (r *Runner) Stop(_ context.Context, id string) error {
	if round := r.remove(id, true); round != nil {
		round.attempts.Wait()
	}
	return nil
}

// Close ends every attempt.
func (r *Runner) Close() {
	r.end()
	r.workers.Wait()
}

func (r *Runner) remove(id string, cancel bool) *round {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	i := slices.IndexFunc(r.rounds, func(round *round) bool { return round.ID == id })
	if i < 0 {
		return nil
	}
	round := r.rounds[i]
	r.rounds = slices.Delete(r.rounds, i, i+1)
	for _, stop := range round.cancels {
		if cancel {
			stop()
		}
	}
	return round
}

// dispatch starts all the attempts that there is room for. The mutex is held.
func (r *Runner) dispatch() {
	for _, round := range slices.Backward(r.rounds) {
		for ; round.next < len(round.Tasks) && (r.free > 0 || round.Backup) && r.life.Err() == nil; round.next++ {
			if !round.killed[round.Tasks[round.next]] {
				r.begin(round, round.next)
			}
		}
	}
}

func (r *Runner) begin(round *round, index int) {
	task := round.Tasks[index]
	ctx, cancel := context.WithCancel(r.life)
	round.cancels[task] = cancel
	r.free--
	round.attempts.Add(1)
	r.events.Put(runner.Event{Kind: runner.Started, Round: round.ID, Task: task})
	r.workers.Go(func() {
		defer round.attempts.Done()
		defer cancel()
		r.events.Put(runner.Event{Kind: runner.Ended, Round: round.ID, Task: task, Text: r.launch(ctx, round.Round, index)})
		r.mutex.Lock()
		defer r.mutex.Unlock()
		delete(round.cancels, task)
		r.free++
		r.dispatch()
	})
}
