package faults

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubereduce/kubereduce/internal/counters"
	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/store"
)

// oldResult has parts that a new one replaces, and one that it must delete.
var oldResult = map[string]string{"_SUCCESS": "", "part-r-00000": "old\n", "part-m-00000": "old\n", "part-r-00007": "old\n"}

func (w *world) writeOldResult() {
	for name, content := range oldResult {
		w.write("out/"+name, content)
	}
}

// visible returns the files that a reader of the output sees.
func (w *world) visible() map[string]string {
	w.Helper()
	entries, err := w.store.List(w.Context(), w.job.Output, "")
	w.must(err)
	files := map[string]string{}
	for _, entry := range entries {
		if !entry.IsDir {
			data, err := w.store.Get(w.Context(), entry.Location)
			w.must(err)
			files[entry.Location.Name()] = string(data)
		}
	}
	return files
}

// isComplete reports whether the output has a new result.
func (w *world) isComplete() bool {
	files := w.visible()
	_, marked := files[protocol.SuccessName]
	return marked && !maps.Equal(files, oldResult)
}

func (w *world) output() protocol.Output { return protocol.Output{Location: w.job.Output} }

// checkResult says how the output and the stored account differ from a success of r.
func (w *world) checkResult(r *run) error {
	files, parts := w.visible(), ""
	for _, name := range slices.Sorted(maps.Keys(files)) {
		parts += files[name]
	}
	record, err := protocol.Get[protocol.Record](w.Context(), w.store, w.output().Record(r.job.Run), "")
	totals, totalsErr := protocol.Get[counters.Set](w.Context(), w.store, w.output().Counters(r.job.Run), "")
	switch _, marked := files[protocol.SuccessName]; {
	case !marked:
		return errors.New("there is no _SUCCESS")
	case err != nil || totalsErr != nil:
		return errors.Join(err, totalsErr)
	case record.State != protocol.Succeeded:
		return fmt.Errorf("run.json says %s", record.State)
	case r.err == nil && r.outcome.Counters.Get(saltSum) != totals.Get(saltSum):
		return errors.New("counters.json is not what the run reported")
	}
	return checkAnswer(w.input, parts, *totals, w.job.Sorted)
}

// succeeds requires that r has put the exact answer in the output.
func (w *world) succeeds(r *run) *run {
	w.Helper()
	w.must(r.wait().err)
	w.must(w.checkResult(r))
	return r
}

// fails requires an error of a kind, with all the words in it.
func (w *world) fails(r *run, kind failure.Kind, words ...string) *run {
	w.Helper()
	err := r.wait().err
	if err == nil || failure.KindOf(err) != kind || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(err.Error(), word) }) {
		w.Fatalf("got %s error %v, want %s error with %q", failure.KindOf(err), err, kind, words)
	}
	return r
}

// refuses requires that the job is turned down before any task starts, and changes no file.
func (w *world) refuses(words ...string) {
	w.Helper()
	before := w.files(".")
	w.startedNothing(w.fails(w.run(nil), failure.Usage, words...))
	if after := w.files("."); !maps.Equal(before, after) {
		w.Fatalf("the refused run changed the files from %q to %q", before, after)
	}
}

func (w *world) tasksOf(r *run) []protocol.TaskID {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return slices.Clone(w.started[r.name])
}

func (w *world) startedNothing(r *run) {
	w.Helper()
	if tasks := w.tasksOf(r); len(tasks) > 0 {
		w.Fatalf("%s started %v", r.name, tasks)
	}
}

// redidNothing requires that r started no task of the phases that had finished before it.
func (w *world) redidNothing(r *run, phases ...protocol.Phase) {
	w.Helper()
	for _, id := range w.tasksOf(r) {
		if r.inherited[id] && slices.Contains(phases, id.Phase) {
			w.Fatalf("%s ran %s again", r.name, id)
		}
	}
}

func (w *world) shows(want map[string]string) {
	w.Helper()
	if got := w.visible(); !maps.Equal(got, want) {
		w.Fatalf("the output shows %q, want %q", got, want)
	}
}

func (w *world) hasNoUploads() {
	w.Helper()
	for _, key := range w.PendingUploads(w.T) {
		if strings.HasPrefix(key, w.root.Key+"/") {
			w.Fatalf("an upload to %s is pending", key)
		}
	}
}

// isTidy requires that nothing is left of any run but its logs, once all processes have ended.
func (w *world) isTidy() {
	w.Helper()
	w.settle()
	w.hasNoUploads()
	entries, err := w.store.List(w.Context(), w.job.Output, protocol.TemporaryName)
	if w.must(err); len(entries) > 0 {
		left, _ := store.Walk(w.Context(), w.store, w.output().Temporary())
		w.Fatalf("_temporary is left, with %v", left)
	}
}
