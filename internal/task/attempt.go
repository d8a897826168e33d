package task

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/kubereduce/kubereduce/internal/counters"
	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/input"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/ship"
	"github.com/kubereduce/kubereduce/internal/store"
)

// stopGrace is how long user code has to notice that its attempt has failed.
const stopGrace = time.Second

// attempt is a Task with all that its Program has no need to see.
type attempt struct {
	Task
	id      string
	store   store.Store
	jobs    []Definition
	log     cappedLog
	started time.Time
	// process is set if the attempt has the process to itself.
	process *process
	memos   memos

	fetching atomic.Bool
	progress atomic.Pointer[progress]
	reading  atomic.Pointer[input.Split]
	// result belongs to the working goroutine until that has ended.
	result protocol.Report
}

type progress struct {
	total int64
	done  func() int64
}

// Run makes one attempt, in this process, at the task at an index of a round. It
// returns the attempt's failure, which it has also stored if it could.
func Run(ctx context.Context, s store.Store, assignment protocol.Assignment, index int, jobs ...Definition) error {
	return newAttempt(s, assignment, index, jobs).run(ctx)
}

func newAttempt(s store.Store, assignment protocol.Assignment, index int, jobs []Definition) *attempt {
	a := &attempt{id: protocol.NewID(), store: s, jobs: jobs, started: time.Now()}
	a.Assignment, a.Log = assignment, &a.log
	a.ID = protocol.TaskID{Phase: assignment.Phase, Number: assignment.Tasks[index]}
	return a
}

func (a *attempt) run(ctx context.Context) error {
	a.Context, a.fail = context.WithCancelCause(ctx)
	defer a.fail(nil)
	reporter := newReporter(a)

	result, err := protocol.Report{}, a.load()
	if err == nil {
		stop := reporter.watch()
		result, err = a.workInScratch()
		stop()
	}
	// Whatever ended the context came first, and an attempt that saw it never succeeds.
	if cause := context.Cause(a.Context); ctx.Err() != nil {
		err = failure.Interrupted.Mark(cause)
	} else if cause != nil {
		err = cause
	}
	closing, cancel := store.WithGrace(ctx)
	defer cancel()
	return reporter.finish(closing, result, err)
}

// load reads the plan and the options.
func (a *attempt) load() (err error) {
	output := protocol.Output{Location: a.Assignment.Output}
	if a.Plan, err = a.memos.plan.get(a.Context, a.store, output.Plan(a.Assignment.Plan), a.Assignment.PlanDigest); err != nil {
		return err
	}
	if a.process != nil {
		if err := a.process.takeOver(a); err != nil {
			return err
		}
	}
	if a.Conf, err = a.Assignment.OpenConf(a.Plan); err != nil {
		return err
	}
	a.log.hideSecrets(a.Conf)
	a.Options, err = OptionsOf(a.Assignment.Job, a.Conf)
	return err
}

func (a *attempt) workInScratch() (result protocol.Report, err error) {
	if a.Scratch, err = os.MkdirTemp("", "kubereduce-"+a.ID.String()+"-"); err != nil {
		return result, failure.Permanent.Errorf("make the task's folder: %w", err)
	}
	defer os.RemoveAll(a.Scratch)

	// Code that is stuck cannot be stopped, only left behind.
	done := make(chan error, 1)
	go func() {
		err := errors.New("the job called runtime.Goexit")
		defer func() {
			if cause := recover(); cause != nil {
				err = a.panicked(cause)
			}
			done <- err
		}()
		err = a.work()
	}()
	select {
	case err = <-done:
	case <-a.Context.Done():
		select {
		case err = <-done:
		case <-time.After(stopGrace):
			return result, a.Context.Err()
		}
	}
	return a.result, err
}

func (a *attempt) work() error {
	defer func() {
		for _, cleanUp := range slices.Backward(a.cleanUps) {
			cleanUp()
		}
	}()
	job, err := Find(a.jobs, a.Assignment.Job)
	if err != nil {
		return err
	}
	if err := a.makeDir(); err != nil {
		return err
	}
	program, err := job.program(&a.Task)
	if err != nil {
		return err
	}
	if a.ID.Phase == protocol.Map {
		return a.runMap(program)
	}
	return a.runReduce(program)
}

func (a *attempt) makeDir() error {
	a.Dir, a.folder.store = filepath.Join(a.Scratch, "work"), a.store
	if err := os.Mkdir(a.Dir, 0o700); err != nil {
		return err
	}
	a.fetching.Store(true)
	defer a.fetching.Store(false)
	if err := ship.Fetch(a.Context, a.store, a.Plan.Files, a.Dir); err != nil {
		return err
	}
	if a.process != nil {
		return os.Chdir(a.Dir)
	}
	return nil
}

// Find returns the job of a given name.
func Find(jobs []Definition, name string) (Definition, error) {
	var names []string
	for _, job := range jobs {
		if job.name == name {
			return job, nil
		}
		names = append(names, job.name)
	}
	return Definition{}, failure.Usage.Errorf("the task program has no job %q; its jobs are: %s", name, strings.Join(names, ", "))
}

// panicked logs the whole stack, and returns an error with the job's own frames.
func (a *attempt) panicked(cause any) error {
	const frameLines = 8
	stack := string(debug.Stack())
	fmt.Fprintf(a.Log, "panic: %v\n\n%s", cause, stack)
	lines := strings.Split(strings.TrimSpace(stack[strings.LastIndex(stack, "\npanic(")+1:]), "\n")
	return fmt.Errorf("panic: %v\n%s", cause, strings.Join(lines[2:min(len(lines), 2+frameLines)], "\n"))
}

func (a *attempt) countBytes(location store.Location, verb string, n int64) {
	*a.Counter(counters.StoreBytes(location.Scheme, verb)) += n
}
