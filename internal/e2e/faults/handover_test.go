package faults

import (
	"strings"
	"testing"
	"time"

	"github.com/kubereduce/kubereduce/internal/conf"
	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/ship"
)

func TestResumeKeepsMapsOnlyIfNothingHasChanged(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		change func(*world)
		keeps  bool
	}{
		"nothing":      {func(*world) {}, true},
		"parallelism":  {func(w *world) { w.job.Parallelism = 1 }, true},
		"no -resume":   {func(w *world) { w.job.Resume = false }, false},
		"option":       {func(w *world) { w.job.Conf["colour"] = "red" }, false},
		"reducers":     {func(w *world) { w.job.Reducers = 3 }, false},
		"sorted":       {func(w *world) { w.job.Sorted = true }, false},
		"image":        {func(w *world) { w.job.Image = "new" }, false},
		"shipped file": {func(w *world) { w.write("script", "new") }, false},
		"input":        {func(w *world) { w.write("in/c", "c1\nc3\n"); w.input[5] = "c3" }, false},
		"more input":   {func(w *world) { w.write("in/d", "d1\n"); w.input = append(w.input, "d1") }, false},
		"work is gone": {func(w *world) { w.must(w.store.RemoveAll(w.Context(), w.job.Work)) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			onFiles(t, func(w *world) {
				w.write("script", "old")
				w.job.Files = []ship.Source{{Location: w.root.Join("script"), Name: "script"}}
				w.job.Resume, w.job.Work, w.job.Require = true, w.root.Join("work"), refuseCounters
				w.fails(w.run(nil), failure.Ordinary)
				w.job.Require = nil
				test.change(w)
				if kept := w.tasksOf(w.finishes())[0].Phase == protocol.Reduce; kept != test.keeps {
					w.Errorf("the maps were kept: %t", kept)
				}
			})
		})
	}
}

func TestReplacedCoordinatorAdoptsRunningTasks(t *testing.T) {
	t.Parallel()
	onFiles(t, func(w *world) {
		w.job.Replaceable, w.job.Parallelism, w.job.Conf["perLine"] = true, 3, "10s"
		w.job.Conf[conf.ReduceSpeculative] = "false"
		stopped := w.start(nil)
		time.Sleep(5 * time.Second)
		stopped.kill()
		w.fails(stopped, failure.Interrupted)
		if tasks := w.tasksOf(w.finishes()); len(tasks) != w.job.Reducers {
			w.Errorf("the successor started %v, want only the reducers", tasks)
		}
	})
}

func TestSuccessorWithOtherSettingsRefuses(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*world){
		"option":   func(w *world) { w.job.Conf["colour"] = "red" },
		"image":    func(w *world) { w.job.Image = "new" },
		"reducers": func(w *world) { w.job.Reducers = 5 },
	} {
		t.Run(name, func(t *testing.T) {
			onFiles(t, func(w *world) {
				w.job.Replaceable = true
				w.fails(w.run(first("put", "choices", evict)), failure.Interrupted)
				change(w)
				w.startedNothing(w.fails(w.run(nil), failure.Usage, "have changed since this run began"))
				w.shows(nil)
			})
		})
	}
}

func TestCoordinatorWithNoSuccessorTidiesUp(t *testing.T) {
	t.Parallel()
	newSite(t, "gofakes3").enter(t, func(w *world) {
		w.job.Replaceable, w.job.NoSuccessor = true, func() string { return "its Job was deleted" }
		w.job.Reducers, w.job.Parallelism = 0, 1
		journal := 0
		r := w.run(func(op operation) fault {
			if op.is("put", "journal") {
				if journal++; journal == 2 { // The first part is staged.
					return evict
				}
			}
			return none
		})
		w.fails(r, failure.Interrupted, "because its Job was deleted")
		w.recordedAsKilled(r)
		if w.settle(); len(w.PendingUploads(t)) > 0 {
			w.Errorf("uploads are pending: %v", w.PendingUploads(t))
		}
	})
}

func TestReplacedCoordinatorFindsItsOwnSuccess(t *testing.T) {
	t.Parallel()
	onEachStore(t, func(w *world) {
		w.job.Replaceable = true
		w.succeeds(w.run(nil))
		before := w.visible()
		w.must(w.store.RemoveAll(w.Context(), w.root.Join("in")))
		w.startedNothing(w.finishes())
		w.shows(before)
	})
}

func TestPredecessorFinishesWhileItsSuccessorStarts(t *testing.T) {
	t.Parallel()
	onFiles(t, func(w *world) {
		w.job.Replaceable = true
		predecessor := w.start(first("publish", "part-", pause))
		predecessor.untilPaused()
		successor := w.start(first("stat", "out", pause))
		successor.untilPaused()
		predecessor.wake()
		w.succeeds(predecessor)
		successor.wake()
		w.startedNothing(w.succeeds(successor))
	})
}

func TestSuccessorFinishesAPublishThatAnOutageCutShort(t *testing.T) {
	t.Parallel()
	onEachStore(t, func(w *world) {
		w.job.Replaceable = true
		w.fails(w.run(first("publish", "part-r-00001", fail)), failure.Outage)
		w.startedNothing(w.finishes())
	})
}

func TestLateCoordinatorCannotRewriteTheAccount(t *testing.T) {
	t.Parallel()
	for _, file := range []string{protocol.CountersName, protocol.RecordName} {
		t.Run(file, func(t *testing.T) {
			onEachStore(t, func(w *world) {
				w.job.Replaceable = true
				freeze := first("put", file, pause) // however it is written
				stale := w.start(func(op operation) fault {
					return freeze(operation{strings.Replace(op.verb, "publish", "put", 1), op.at})
				})
				stale.untilPaused()
				next := w.succeeds(w.run(nil))
				stale.wake()
				stale.wait()
				w.succeeds(next)
				w.isTidy()
			})
		})
	}
}

// The successor has reason to choose other parts than its predecessor did, which wakes just before _SUCCESS.
func TestLateCoordinatorCannotPublishOverItsSuccessor(t *testing.T) {
	t.Parallel()
	for _, kind := range bucketKinds {
		t.Run(kind, func(t *testing.T) {
			newSite(t, kind).enter(t, func(w *world) {
				w.job.Resume = true
				stale := w.start(first("publish", "part-", pause))
				stale.untilPaused()
				w.must(w.store.RemoveAll(w.Context(), protocol.Work{Location: w.output().PlanDir(stale.job.Run)}.Journal()))
				next := w.start(first("publish", "_SUCCESS", pause))
				next.untilPaused()
				stale.wake()
				w.fails(stale, failure.Permanent, "taken over")
				next.wake()
				w.succeeds(next)
				w.isTidy()
			})
		})
	}
}

func TestTakeoverRevokesTheMarker(t *testing.T) {
	t.Parallel()
	newSite(t, "gofakes3").enter(t, func(w *world) {
		w.job.Resume = true
		stale := w.start(first("publish", "_SUCCESS", pause))
		stale.untilPaused()
		next := w.start(first("list", "journal", pause))
		next.untilPaused()
		stale.wake()
		w.fails(stale, failure.Permanent, "taken over")
		next.wake()
		w.succeeds(next)
	})
}

func TestFrozenPublisherHoldsTheLockOnFiles(t *testing.T) {
	t.Parallel()
	onFiles(t, func(w *world) {
		w.writeOldResult()
		w.job.Overwrite = true
		stale := w.start(first("delete", "out/_SUCCESS", pause))
		stale.untilPaused()
		w.startedNothing(w.fails(w.run(nil), failure.Outage, "locked"))
		stale.wake()
		w.succeeds(stale)
	})
}

func TestLateCoordinatorDeletesOnlyTheOldResult(t *testing.T) {
	t.Parallel()
	for _, kind := range bucketKinds {
		t.Run(kind, func(t *testing.T) {
			newSite(t, kind).enter(t, func(w *world) {
				w.writeOldResult()
				w.job.Overwrite = true
				stale := w.start(first("delete", "out/_SUCCESS", pause))
				stale.untilPaused()
				next := w.succeeds(w.run(nil))
				stale.wake()
				w.fails(stale, failure.Permanent, "taken over")
				w.succeeds(next)
				w.isTidy()
				w.recordedAsKilled(stale)
			})
		})
	}
}

func TestDeadRunIsMarked(t *testing.T) {
	t.Parallel()
	onFiles(t, func(w *world) {
		dead := w.run(first("publish", "_SUCCESS", crash))
		w.finishes()
		w.recordedAsKilled(dead)
	})
}

func (w *world) recordedAsKilled(r *run) {
	w.Helper()
	record, err := protocol.Get[protocol.Record](w.Context(), w.store, w.output().Record(r.job.Run), "")
	if w.must(err); record.State != protocol.Killed {
		w.Errorf("the record of %s says %s", r.name, record.State)
	}
}

func TestSignalPublishesNothing(t *testing.T) {
	t.Parallel()
	onEachStore(t, func(w *world) {
		r := w.start(first("put", "choices", pause))
		r.untilPaused()
		r.kill()
		r.wake()
		w.fails(r, failure.Interrupted)
		w.shows(nil)
		w.recordedAsKilled(r)
	})
}

func TestResumeWithNoMarker(t *testing.T) {
	t.Parallel()
	onFiles(t, func(w *world) {
		w.job.Conf[conf.MarkSuccess], w.job.Resume = "false", true
		w.run(first("publish", "part-r-00001", crash))
		r := w.run(nil)
		w.must(r.err)
		w.startedNothing(r)
		files := w.visible()
		w.must(checkAnswer(w.input, files["part-r-00000"]+files["part-r-00001"], r.outcome.Counters, false))
		w.refuses("already exists")
	})
}
