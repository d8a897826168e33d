package faults

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kubereduce/kubereduce/internal/conf"
	"github.com/kubereduce/kubereduce/internal/counters"
	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/store"
)

// during is a script that calls do at the first operation of a kind. Do must leave the world's mutex alone.
func during(verb, partOfKey string, do func(operation)) script {
	return func(op operation) fault {
		if op.is(verb, partOfKey) && do != nil {
			do(op)
			do = nil
		}
		return none
	}
}

func refuseCounters(counters.Set) error { return errors.New("-require is not met") }

func TestExistingOutputIsRefused(t *testing.T) {
	t.Parallel()
	onEachStore(t, func(w *world) {
		w.write("out/part-r-00000", "somebody's\n")
		w.refuses("already exists", "-overwrite")
		w.job.Resume = true
		w.refuses("already exists")
	})
}

func TestOverwriteRefusesForeignFiles(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"notes.txt", ".hidden", "part-r-00001/x", "part-1", "_logs/app.log", "_temporary/0/task"} {
		t.Run(name, func(t *testing.T) {
			onEachStore(t, func(w *world) {
				w.writeOldResult()
				w.write("out/"+name, "precious")
				w.job.Overwrite = true
				w.refuses("which no job wrote")
			})
		})
	}
}

func TestDeadRunOwnsOnlyThePartsItNamed(t *testing.T) {
	t.Parallel()
	onFiles(t, func(w *world) {
		w.run(first("publish", "_SUCCESS", crash))
		w.write("out/part-r-00009", "somebody's\n")
		before := w.visible()
		w.fails(w.run(nil), failure.Usage, "already exists")
		w.shows(before)
	})
}

func TestPartThatAppearsDuringTheRunSurvives(t *testing.T) {
	t.Parallel()
	onEachStore(t, func(w *world) {
		w.fails(w.run(during("put", "choices", func(operation) { w.write("out/part-r-00000", "somebody's\n") })), failure.Usage, "already exists")
		w.shows(map[string]string{"part-r-00000": "somebody's\n"})
		w.hasNoUploads()
	})
}

func TestOldFileThatSurvivesItsDeletionStopsThePublish(t *testing.T) {
	t.Parallel()
	onEachStore(t, func(w *world) {
		w.writeOldResult()
		w.job.Overwrite = true
		r := w.run(during("publish", "part-", func(operation) { w.write("out/part-r-00007", "newer\n") }))
		w.fails(r, failure.Permanent, "part-r-00007")
		w.isHonest()
	})
}

// gofakes3 dates a multipart upload by its start in one reply, and by its end in another.
func TestOldFileWithTwoDatesIsDeleted(t *testing.T) {
	t.Parallel()
	newSite(t, "gofakes3").enter(t, func(w *world) {
		w.job.Reducers = 3
		w.succeeds(w.run(during("publish", "part-", func(operation) { time.Sleep(time.Second) })))
		w.job.Reducers, w.job.Overwrite = 2, true
		w.finishes()
	})
}

func TestOverwriteKeepsTheOldResultUntilTheNewIsReady(t *testing.T) {
	t.Parallel()
	onEachStore(t, func(w *world) {
		w.writeOldResult()
		w.job.Overwrite, w.job.Resume, w.job.Require = true, true, refuseCounters
		w.fails(w.run(nil), failure.Ordinary, "-require")
		w.shows(oldResult)
		w.hasNoUploads()

		// A run that had set out to publish leaves a record, but no parts to go with it.
		w.job.Require = nil
		w.fails(w.run(first("delete", "out/_SUCCESS", fail)), failure.Outage)
		w.attemptScript = func(protocol.TaskID, int) script { return nth(1, fail) }
		w.fails(w.run(nil), failure.Outage, "failed 4 times")
		w.shows(oldResult)
	})
}

func TestNeighboursAreLeftAlone(t *testing.T) {
	t.Parallel()
	onEachStore(t, func(w *world) {
		neighbours := []string{"out2/part-r-00000", "out2/_SUCCESS", "out2/_temporary/" + runID(0) + "/plan.json", "out.txt", "out-old/_logs/x"}
		for _, name := range neighbours {
			w.write(name, "precious")
		}
		w.succeeds(w.run(nil))
		w.job.Overwrite = true
		w.succeeds(w.run(nil))
		files := w.files(".")
		for _, name := range neighbours {
			if files[name] != "precious" {
				w.Errorf("%s is gone", name)
			}
		}
	})
}

func TestRootIsNeverOverwritten(t *testing.T) {
	t.Parallel()
	for _, kind := range bucketKinds {
		t.Run(kind, func(t *testing.T) {
			newSite(t, kind).enter(t, func(w *world) {
				w.job.Output, w.job.Overwrite = w.Root, true
				w.refuses("root")
				w.job.Overwrite = false
				w.refuses("which no job wrote")
			})
		})
	}
}

func TestOutputMustBeAFolder(t *testing.T) {
	t.Parallel()
	onEachStore(t, func(w *world) {
		w.write("out", "precious")
		w.job.Overwrite = true
		w.refuses("is a file")
		w.job.Output, w.job.Overwrite = store.Location{}, false
		w.refuses("empty")
	})
}

func TestInputInsideTheOutputIsRefused(t *testing.T) {
	t.Parallel()
	onEachStore(t, func(w *world) {
		w.writeOldResult()
		w.job.Overwrite = true
		for _, input := range []string{"out", "out/part-r-00000", "out/part-*"} {
			w.job.Inputs = []string{w.root.Join(input).String()}
			w.refuses("a folder that this run writes")
		}
		if w.root.IsLocal() {
			w.must(os.Symlink("../out/part-r-00007", w.root.Join("in/link").String()))
			w.job.Inputs = []string{w.root.Join("in").String()}
			w.refuses("link into the output")
		}
	})
}

func TestOwnFoldersAreNeverInput(t *testing.T) {
	t.Parallel()
	onEachStore(t, func(w *world) {
		w.job.Conf[conf.Recursive] = "true"
		w.job.Output, w.job.Work, w.job.Logs = w.root.Join("in/out"), w.root.Join("in/work"), w.root.Join("in/logs")
		w.job.Overwrite = true
		w.succeeds(w.run(nil))
		w.job.Require = refuseCounters
		w.fails(w.run(nil), failure.Ordinary)
		w.job.Require = nil
		w.succeeds(w.run(nil))
		w.isTidy()
	})
}

func TestWorkAndLogsHaveHomesOfTheirOwn(t *testing.T) {
	t.Parallel()
	onEachStore(t, func(w *world) {
		w.write("work/theirs", "precious")
		w.job.Work, w.job.Logs = w.root.Join("work"), w.root.Join("logs")
		w.run(first("put", "choices", crash))
		if len(w.files("work/"+runID(0)+"/maps")) == 0 {
			w.Fatal("the maps are not under -work")
		}
		w.finishes()
		if work, logs := w.files("work"), w.files("logs/"+runID(1)); len(work) != 1 || work["theirs"] != "precious" || len(logs) != w.job.Reducers {
			w.Fatalf("-work holds %q and -logs %q", work, logs)
		}
	})
}

func TestHomesMayNotOverlap(t *testing.T) {
	t.Parallel()
	for name, homes := range map[string]struct{ output, work, logs string }{
		"work is logs":                    {"out", "x", "x"},
		"work in the output":              {"out", "out/work", "logs"},
		"logs in the output":              {"out", "work", "out"},
		"output named by the run in work": {"x/" + runID(0), "x", "logs"},
		"output under the run in logs":    {"x/" + runID(0) + "/out", "work", "x"},
	} {
		t.Run(name, func(t *testing.T) {
			onFiles(t, func(w *world) {
				w.job.Output, w.job.Work, w.job.Logs = w.root.Join(homes.output), w.root.Join(homes.work), w.root.Join(homes.logs)
				w.refuses("a folder of its own")
			})
		})
	}
}

func TestTheLastTwentyLogsAreKept(t *testing.T) {
	t.Parallel()
	onFiles(t, func(w *world) {
		w.job.Overwrite, w.job.Logs = true, w.root.Join("logs")
		var want []string
		for i := range 22 {
			if w.job.Require = nil; i%3 == 0 {
				w.job.Require = refuseCounters
			}
			want = append(want, w.run(nil).job.Run)
		}
		for _, dir := range []string{"out/_logs", "logs"} {
			runs := map[string]bool{}
			for name := range w.files(dir) {
				runs[strings.Split(name, "/")[0]] = true
			}
			if got := slices.Sorted(maps.Keys(runs)); !slices.Equal(got, want[2:]) {
				w.Errorf("%s holds the runs %v, want %v", dir, got, want[2:])
			}
		}
	})
}

func TestLiveRivalIsRefused(t *testing.T) {
	t.Parallel()
	onFiles(t, func(w *world) {
		w.job.Conf["perLine"], w.job.Overwrite = "20s", true
		holder := w.start(nil)
		time.Sleep(time.Second)
		w.startedNothing(w.fails(w.run(nil), failure.Usage, "is being written by run "+holder.job.Run))
		w.succeeds(holder)
		w.isTidy()
	})
}

func TestOneOfManyRivalsWins(t *testing.T) {
	t.Parallel()
	for try := range 10 {
		t.Run(fmt.Sprint(try), func(t *testing.T) {
			onFiles(t, func(w *world) {
				runs := []*run{w.start(nil), w.start(nil), w.start(nil)}
				winners := slices.DeleteFunc(runs, func(r *run) bool { return failure.KindOf(r.wait().err) == failure.Usage })
				if len(winners) != 1 {
					w.Fatalf("%d runs were not refused", len(winners))
				}
				w.succeeds(winners[0])
				w.isTidy()
			})
		})
	}
}
