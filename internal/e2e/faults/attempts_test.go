package faults

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/kubereduce/kubereduce/internal/conf"
	"github.com/kubereduce/kubereduce/internal/counters"
	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/protocol"
)

// normalTask is how long each map of a slow job takes, on the simulated clock.
const normalTask = 6 * time.Second

func (w *world) makeSlow() { w.job.Parallelism, w.job.Reducers, w.job.Conf["perLine"] = 3, 0, "3s" }

func TestHealthyTasksGetNoBackup(t *testing.T) {
	t.Parallel()
	onFiles(t, func(w *world) {
		w.makeSlow()
		if tasks := w.tasksOf(w.finishes()); len(tasks) != 3 {
			w.Errorf("the tasks were %v", tasks)
		}
	})
}

func TestBackupOvertakesAStalledTask(t *testing.T) {
	t.Parallel()
	for _, verb := range []string{"get", "open", "finish"} {
		t.Run(verb, func(t *testing.T) {
			onFiles(t, func(w *world) {
				w.makeSlow()
				w.onFirstTry(firstMap, first(verb, "", pause))
				// The rest is for noticing that progress has stopped.
				if r := w.finishes(); r.took > 2*normalTask+4*time.Second || r.outcome.Counters.Get(counters.KilledMaps) != 1 {
					w.Errorf("the run took %v, with %s", r.took, r.outcome.Counters)
				}
			})
		})
	}
}

func TestBackupOvertakesTheOnlyTaskIfItIsSilent(t *testing.T) {
	t.Parallel()
	onFiles(t, func(w *world) {
		w.job.Reducers = 1
		w.onFirstTry(protocol.TaskID{Phase: protocol.Reduce}, first("stage", "", pause))
		if r := w.finishes(); r.took > 12*time.Second {
			w.Errorf("the run took %v", r.took)
		}
	})
}

func TestWithoutBackupsAStalledTaskTimesOut(t *testing.T) {
	t.Parallel()
	for option, task := range map[string]protocol.TaskID{conf.MapSpeculative: firstMap, conf.ReduceSpeculative: lastReducer} {
		t.Run(option, func(t *testing.T) {
			onFiles(t, func(w *world) {
				w.job.Conf[option], w.job.Conf[conf.TaskTimeout] = "false", "30000"
				w.onFirstTry(task, nth(1, pause))
				if r := w.finishes(); r.took < 30*time.Second || r.took > time.Minute {
					w.Errorf("the run took %v", r.took)
				}
			})
		})
	}
}

func TestATaskHasFourAttempts(t *testing.T) {
	t.Parallel()
	for failures := 3; failures <= 4; failures++ {
		t.Run(fmt.Sprint(failures), func(t *testing.T) {
			onEachStore(t, func(w *world) {
				w.attemptScript = func(id protocol.TaskID, try int) script {
					if id == lastReducer && try < failures {
						return first("put", ".result", crash) // its part is staged
					}
					return nil
				}
				if failures < 4 {
					w.finishes()
					return
				}
				w.fails(w.run(nil), failure.Ordinary, "reduce-1 failed 4 times")
				w.shows(nil)
				w.hasNoUploads()
			})
		})
	}
}

func TestEvictionsAreFreeUpToACap(t *testing.T) {
	t.Parallel()
	for evictions := 20; evictions <= 21; evictions++ {
		t.Run(fmt.Sprint(evictions), func(t *testing.T) {
			onFiles(t, func(w *world) {
				w.job.Conf[conf.MapAttempts] = "1"
				w.attemptScript = func(id protocol.TaskID, try int) script {
					if id == firstMap && try < evictions {
						return first("commit", "", evict)
					}
					return nil
				}
				if evictions == 20 {
					w.finishes()
				} else {
					w.fails(w.run(nil), failure.Outage, "map-0")
				}
			})
		})
	}
}

func TestLateAttemptLeavesNoTrace(t *testing.T) {
	t.Parallel()
	for _, verb := range []string{"stage", "finish", "put"} {
		t.Run(verb, func(t *testing.T) {
			onFiles(t, func(w *world) {
				w.job.Reducers = 0
				w.onFirstTry(firstMap, first(verb, "", pause))
				w.finishes()
			})
		})
	}
}

// A coordinator that lists and reads what finished tasks have left would slow down as a run goes on.
func TestInboxHoldsOnlyRunningTasks(t *testing.T) {
	t.Parallel()
	onFiles(t, func(w *world) {
		w.job.Reducers, w.job.Conf["perLine"] = 30, "1500ms"
		w.attemptScript = func(_ protocol.TaskID, try int) script {
			return first("put", ".result", []fault{crash, none}[min(try, 1)])
		}
		w.job.Conf[conf.MapSpeculative], w.job.Conf[conf.ReduceSpeculative] = "false", "false"
		var sizes []int
		w.succeeds(w.run(func(op operation) fault {
			if op.is("list", "inbox") {
				files, _ := w.store.List(w.Context(), op.at, "")
				sizes = append(sizes, len(files))
			}
			return none
		}))
		if most := slices.Max(sizes); most > 3*w.job.Parallelism {
			w.Errorf("the inbox held %d files", most)
		}
	})
}
