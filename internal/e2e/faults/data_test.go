package faults

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/kubereduce/kubereduce/internal/conf"
	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/store"
)

var (
	firstMap    = protocol.TaskID{Phase: protocol.Map}
	lastReducer = protocol.TaskID{Phase: protocol.Reduce, Number: 1}
)

// onFirstTry gives one attempt a script.
func (w *world) onFirstTry(task protocol.TaskID, s script) {
	w.attemptScript = func(id protocol.TaskID, try int) script {
		if id == task && try == 0 {
			return s
		}
		return nil
	}
}

// damages turn a file into nil, which deletes it, or into other bytes.
var damages = map[string]func([]byte) []byte{
	"lost":          func([]byte) []byte { return nil },
	"truncated":     func(data []byte) []byte { return data[:len(data)/2] },
	"corrupt index": func(data []byte) []byte { data[len(data)-1] ^= 1; return data },
	"corrupt blocks": func(data []byte) []byte {
		for i := range len(data) * 2 / 3 {
			data[i] ^= 1
		}
		return data
	},
}

func (w *world) damage(file store.Location, damage func([]byte) []byte) {
	data, err := w.store.Get(w.Context(), file)
	if data = damage(data); err == nil && data == nil {
		err = w.store.Delete(w.Context(), store.Object{Location: file})
	} else if err == nil {
		err = w.store.Put(w.Context(), file, data)
	}
	if err != nil {
		w.Error(err)
	}
}

func TestDamagedMapOutputRunsItsMapAndEveryReducerAgain(t *testing.T) {
	t.Parallel()
	for name, damage := range damages {
		t.Run(name, func(t *testing.T) {
			onEachStore(t, func(w *world) {
				// One reducer has finished by the time that the other finds the damage. Both need every map.
				w.job.Parallelism, w.job.Sorted = 1, true
				w.onFirstTry(lastReducer, during("open", "maps/", func(op operation) { w.damage(op.at, damage) }))
				if tasks := w.tasksOf(w.finishes()); !slices.Equal(tasks[:3], tasks[3:]) {
					w.Errorf("the tasks were %v, want each twice", tasks)
				}
			})
		})
	}
}

func TestReducerOfAnEarlierChoiceDoesNotCount(t *testing.T) {
	t.Parallel()
	onFiles(t, func(w *world) {
		// The first reducer reads the maps and freezes, and the second then finds them lost.
		w.job.Sorted, w.job.Conf["perLine"] = true, "100ms"
		w.job.Conf[conf.ReduceSpeculative] = "false"
		w.attemptScript = func(id protocol.TaskID, try int) script {
			switch {
			case id.Phase == protocol.Map && try == 0 || id.Phase == protocol.Reduce && try > 0:
				return nil
			case id.Phase == protocol.Map:
				return first("put", ".result", pause)
			case id == lastReducer:
				return first("get", "choices/", pause)
			}
			return first("put", ".result", pause)
		}
		r := w.start(nil)
		time.Sleep(2 * time.Second)
		w.must(w.store.RemoveAll(w.Context(), w.output().PlanDir(r.job.Run).Join("maps")))
		for _, name := range []string{"reduce-1.0", "reduce-0.0", "map-0.1", "map-1.1"} {
			w.wakeAttempt(name)
			time.Sleep(time.Second)
		}
		w.succeeds(r)
	})
}

func TestMapOutputThatIsAlwaysLostFailsTheJob(t *testing.T) {
	t.Parallel()
	onFiles(t, func(w *world) {
		w.job.Parallelism = 1
		w.attemptScript = func(protocol.TaskID, int) script {
			return during("open", "maps/", func(op operation) { _ = w.store.Delete(w.Context(), store.Object{Location: op.at}) })
		}
		w.fails(w.run(nil), failure.Ordinary, "map-0 failed 4 times", "is lost")
		w.shows(nil)
	})
}

func TestLostChoiceIsStoredAgain(t *testing.T) {
	t.Parallel()
	onFiles(t, func(w *world) {
		w.onFirstTry(lastReducer, during("get", "choices/", func(op operation) { w.damage(op.at, damages["lost"]) }))
		w.finishes()
	})
}

func TestLostStagedPartIsMadeAgain(t *testing.T) {
	t.Parallel()
	onEachStore(t, func(w *world) {
		w.succeeds(w.run(during("put", "publish/", func(operation) {
			tickets, err := w.store.List(w.Context(), w.output().Tickets(runID(0)), "")
			if err != nil || w.store.Revoke(w.Context(), tickets[0].Location) != nil {
				w.Error("could not revoke a part")
			}
		})))
		w.isTidy()
	})
}

func TestChangedInputFailsTheJobAtOnce(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func([]byte) []byte{
		"deleted": damages["lost"], "truncated": damages["truncated"], "rewritten": bytes.ToUpper,
		"longer": func(data []byte) []byte { return append(data, "a3\n"...) },
	} {
		t.Run(name, func(t *testing.T) {
			onEachStore(t, func(w *world) {
				r := w.run(during("put", "plan.json", func(operation) { w.damage(w.root.Join("in/a"), change) }))
				w.fails(r, failure.Permanent, "map-0 failed: ", "in/a")
				w.shows(nil)
			})
		})
	}
}

func TestBrokenCompressedInputFailsTheJobAtOnce(t *testing.T) {
	t.Parallel()
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	fmt.Fprint(packer, strings.Repeat("line\n", 1000))
	packer.Close()
	for _, name := range []string{"truncated", "corrupt index"} {
		t.Run(name, func(t *testing.T) {
			onFiles(t, func(w *world) {
				w.write("in/d.gz", string(damages[name](bytes.Clone(packed.Bytes()))))
				w.fails(w.run(nil), failure.Permanent, " failed: ", "in/d.gz")
				w.shows(nil)
			})
		})
	}
}

func TestFullDiskPublishesNothing(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		task        protocol.TaskID
		verb, inKey string
	}{"map output": {firstMap, "commit", "maps/"}, "part": {lastReducer, "finish", "part-"}, "log": {lastReducer, "put", ".log"}} {
		t.Run(name, func(t *testing.T) {
			onFiles(t, func(w *world) {
				w.writeOldResult()
				w.job.Overwrite, w.refusal = true, syscall.ENOSPC
				w.onFirstTry(test.task, first(test.verb, test.inKey, fail))
				w.fails(w.run(nil), failure.Permanent, test.task.String(), "no space left")
				w.shows(oldResult)
			})
		})
	}
}

func TestPlanThatCannotBeStoredLeavesNothing(t *testing.T) {
	t.Parallel()
	onFiles(t, func(w *world) {
		w.startedNothing(w.fails(w.run(first("put", "plan.json", fail)), failure.Outage))
		w.isTidy()
	})
}

func TestUploadOfAKilledMapIsAborted(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*world){
		"success":  func(w *world) { w.succeeds(w.run(nil)) },
		"failure":  func(w *world) { w.job.Conf[conf.MapAttempts] = "1"; w.fails(w.run(nil), failure.Ordinary) },
		"takeover": func(w *world) { w.run(first("put", "choices", crash)); w.job.Conf["padding"] = "0"; w.finishes() },
	} {
		t.Run(name, func(t *testing.T) {
			newSite(t, "gofakes3").enter(t, func(w *world) {
				// With one part's worth of memory, the first part is sent before the second is written.
				w.job.Parallelism, w.job.Memory, w.job.Conf["padding"] = 1, 8<<20, "2200000"
				killedInTime := false
				w.onFirstTry(firstMap, func(op operation) fault {
					if op.verb != "commit" {
						return none
					}
					killedInTime = killedInTime || len(w.PendingUploads(w.T)) == 1
					return crash
				})
				if end(w); !killedInTime {
					w.Error("the map had no upload to leave")
				}
				w.hasNoUploads()
			})
		})
	}
}
