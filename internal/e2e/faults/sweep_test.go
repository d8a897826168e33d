package faults

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kubereduce/kubereduce/internal/conf"
	"github.com/kubereduce/kubereduce/internal/protocol"
)

var exhaustive = flag.Bool("exhaustive", false, "sweep every operation of every kind of job, not a sample")

// shapes are the kinds of job.
var shapes = map[string]func(*world){
	"hashed":   func(*world) {},
	"sorted":   func(w *world) { w.job.Sorted = true },
	"map-only": func(w *world) { w.job.Reducers = 0 },
	// Which parts exist differs from one attempt at the maps to the next.
	"lazy": func(w *world) { w.job.Reducers, w.job.Conf[conf.LazyOutput] = 4, "true" },
}

// modes are the ways in which one coordinator follows another.
var modes = []string{"afresh", "resume", "replace"}

// scenario is a job, and the number of the operation at which it meets a fault.
type scenario struct {
	mode, shape string
	overwrite   bool
	at          int
}

func (s scenario) String() string {
	return fmt.Sprintf("%s,%s,overwrite=%t,at=%d", s.mode, s.shape, s.overwrite, s.at)
}

func (s scenario) prepare(w *world) {
	shapes[s.shape](w)
	w.job.Resume, w.job.Replaceable, w.job.Overwrite = s.mode == "resume", s.mode == "replace", s.overwrite
	if s.overwrite {
		w.writeOldResult()
	}
}

// sweep runs a test for each operation that count finds in a run with no fault.
// Unless it is exhaustive, the seed picks one job for each operation on files, and fewer on servers.
func sweep(t *testing.T, modes []string, count func(*world, *run) int, test func(*world, scenario)) {
	for _, kind := range append([]string{"files"}, bucketKinds...) {
		t.Run(kind, func(t *testing.T) {
			site, random := newSite(t, kind), rand.New(rand.NewPCG(*seed, uint64(len(t.Name()))))
			var cases errgroup.Group
			cases.SetLimit(8)
			for _, mode := range modes {
				scenarios := site.scenarios(t, mode, count)
				for _, s := range scenarios {
					if *exhaustive || site.Root.IsLocal() || random.IntN(len(scenarios)*len(modes)) < 8 {
						cases.Go(func() error {
							t.Run(s.String(), func(t *testing.T) { site.enter(t, func(w *world) { s.prepare(w); test(w, s) }) })
							return nil
						})
					}
				}
			}
			_ = cases.Wait()
		})
	}
}

func (s site) scenarios(t *testing.T, mode string, count func(*world, *run) int) (scenarios []scenario) {
	var jobs []scenario
	for _, shape := range slices.Sorted(maps.Keys(shapes)) {
		jobs = append(jobs, scenario{mode: mode, shape: shape}, scenario{mode: mode, shape: shape, overwrite: true})
	}
	random := rand.New(rand.NewPCG(*seed, uint64(len(mode+t.Name()))))
	if random.Shuffle(len(jobs), func(i, j int) { jobs[i], jobs[j] = jobs[j], jobs[i] }); !*exhaustive {
		jobs = jobs[:1]
	}
	for _, job := range jobs {
		operations := 0
		s.enter(t, func(w *world) {
			job.prepare(w)
			operations = count(w, w.succeeds(w.run(nil)))
		})
		for job.at = 1; job.at <= operations; job.at++ {
			scenarios = append(scenarios, job)
		}
	}
	return scenarios
}

func coordinatorOperations(_ *world, r *run) int { return int(r.operations.Load()) }

func attemptOperations(w *world, _ *run) (total int) {
	w.settle()
	for _, attempt := range w.attempts {
		total += int(attempt.operations.Load())
	}
	return total
}

// isHonest requires that an output with _SUCCESS is the old one or an exact new
// one, and that it has changed only if a publish has begun.
func (w *world) isHonest() {
	w.Helper()
	if w.isComplete() {
		var problems []error
		for _, r := range w.runs {
			problems = append(problems, w.checkResult(r))
		}
		if !slices.Contains(problems, nil) {
			w.Fatalf("_SUCCESS lies: %v", errors.Join(problems...))
		}
		return
	}
	// On a bucket, a coordinator that wakes can make an -overwrite of its own result fail.
	if mayLose := w.job.Overwrite && !w.root.IsLocal(); slices.ContainsFunc(w.runs, func(r *run) bool {
		return r.err == nil && (!mayLose || r == w.runs[len(w.runs)-1])
	}) {
		w.Fatal("a run succeeded, but there is no new _SUCCESS")
	}
	if len(w.files("out/_temporary/publish")) > 0 {
		return
	}
	if w.job.Overwrite {
		w.shows(oldResult)
	} else {
		w.shows(nil)
	}
}

// finishes runs the job once more, unless that would be refused, and requires the answer and nothing else.
func (w *world) finishes() *run {
	w.Helper()
	w.job.Overwrite = w.job.Overwrite || w.isComplete() && !w.job.Replaceable
	r := w.succeeds(w.run(nil))
	w.isTidy()
	return r
}

func TestCoordinatorCrashes(t *testing.T) {
	t.Parallel()
	sweep(t, modes, coordinatorOperations, func(w *world, s scenario) {
		w.run(nth(s.at, crash))
		w.isHonest()
		complete := w.isComplete()
		if next := w.finishes(); s.mode == "replace" || s.mode == "resume" && !complete {
			w.redidNothing(next, protocol.Map, protocol.Reduce)
		}
	})
}

func TestSuccessorCrashesToo(t *testing.T) {
	t.Parallel()
	sweep(t, modes[1:], coordinatorOperations, func(w *world, s scenario) {
		// The first gets as far as publishing, which leaves the most to take over.
		last := []string{"part-", "-00001", "_SUCCESS"}[w.draw(3)]
		w.run(func(op operation) fault {
			if op.is("publish", last) || op.is("publish", "_SUCCESS") {
				return crash
			}
			return none
		})
		w.job.Resume = w.job.Resume && w.draw(2) == 0
		w.run(nth(s.at, crash))
		w.isHonest()
		w.job.Resume = s.mode == "resume"
		w.finishes()
	})
}

func TestCoordinatorMeetsErrors(t *testing.T) {
	t.Parallel()
	sweep(t, modes, coordinatorOperations, func(w *world, s scenario) {
		r := w.run(nth(s.at, []fault{fail, loseReply}[w.draw(2)]))
		w.isHonest()
		complete := w.isComplete()
		if complete && r.err != nil {
			w.Fatalf("the output is complete, but the run failed: %v", r.err)
		}
		if r.err != nil && s.mode != "replace" {
			w.hasNoUploads()
		}
		if next := w.finishes(); s.mode != "afresh" && !complete && w.job.Reducers > 0 {
			w.redidNothing(next, protocol.Map)
		}
	})
}

func TestCoordinatorIsSignalled(t *testing.T) {
	t.Parallel()
	sweep(t, modes[1:], coordinatorOperations, func(w *world, s scenario) {
		r := w.run(nth(s.at, evict))
		w.isHonest()
		if w.isComplete() != (r.err == nil) || r.err != nil && len(w.files("out/_temporary/publish")) > 0 {
			w.Fatalf("the signal cut a publish short: %v", r.err)
		}
		if next := w.finishes(); s.mode == "replace" {
			w.redidNothing(next, protocol.Map, protocol.Reduce)
		}
	})
}

func TestCoordinatorWakesAfterItsSuccessor(t *testing.T) {
	t.Parallel()
	sweep(t, modes, coordinatorOperations, func(w *world, s scenario) {
		stale := w.start(nth(s.at, pause))
		stale.untilPaused()
		time.Sleep(time.Second) // S3 tells empty files apart by the second
		next := w.run(nil)
		before := w.visible()
		stale.wake()
		stale.wait()
		w.isHonest()
		// One that was frozen before it claimed the output simply comes second.
		if cameSecond := stale.err == nil && s.overwrite && s.mode != "replace"; next.err == nil && !cameSecond {
			w.shows(before)
			w.succeeds(next)
		}
		if w.isComplete() {
			w.hasNoUploads()
		}
		w.finishes()
	})
}

func TestCoordinatorWakesBesideItsSuccessor(t *testing.T) {
	t.Parallel()
	sweep(t, modes, coordinatorOperations, func(w *world, s scenario) {
		stale := w.start(nth(s.at, pause))
		stale.untilPaused()
		time.Sleep(time.Second)
		wait, buried := w.draw(90), false
		next := w.run(func(op operation) fault {
			if buried = buried || op.is("lock", ""); buried {
				if wait--; wait < 0 {
					stale.wake()
				}
			}
			return none
		})
		stale.wake()
		stale.wait()
		w.isHonest()
		if stale.err == nil && next.err == nil && !s.overwrite && s.mode != "replace" {
			w.Fatal("two runs both claim the output")
		}
		w.finishes()
	})
}

func TestAttemptsMeetFaults(t *testing.T) {
	t.Parallel()
	for _, f := range []fault{fail, loseReply, crash, evict, pause} {
		t.Run(string(f), func(t *testing.T) {
			sweep(t, modes[:1], attemptOperations, func(w *world, s scenario) {
				w.job.Conf[conf.MapSpeculative], w.job.Conf[conf.ReduceSpeculative] = "true", "true"
				// On the real clock a healthy attempt may be overtaken and stopped with a request in flight.
				tidy := w.root.IsLocal()
				all := nth(s.at, f)
				w.attemptScript = func(protocol.TaskID, int) script { return all }
				r := w.succeeds(w.run(nil))
				before := w.visible()
				w.settle() // a frozen attempt wakes now
				w.shows(before)
				if w.succeeds(r); tidy {
					w.isTidy()
				}
			})
		})
	}
}

func TestEveryAttemptRunsTwice(t *testing.T) {
	t.Parallel()
	for name, shape := range shapes {
		t.Run(name, func(t *testing.T) {
			onEachStore(t, func(w *world) {
				shape(w)
				w.copies = 2
				// One copy in four dies somewhere, so that failures come before and after successes.
				w.job.Conf[conf.MapAttempts], w.job.Conf[conf.ReduceAttempts] = "100", "100"
				w.attemptScript = func(protocol.TaskID, int) script { return nth(1+w.draw(32), []fault{fail, crash}[w.draw(2)]) }
				w.succeeds(w.run(nil))
			})
		})
	}
}
