package web

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/kubereduce/kubereduce/internal/counters"
	"github.com/kubereduce/kubereduce/internal/history"
	"github.com/kubereduce/kubereduce/internal/protocol"
)

const (
	attemptsOnPage = 50
	logsOnPage     = 10
)

func (s *site) load(r *http.Request) (linkedRun, error) {
	query := r.URL.Query()
	ref := history.Ref{Folder: s.reader.Within.Join(query.Get("output")), Name: query.Get("id")}
	if !protocol.IsRunID(ref.Name) || !s.reader.Within.Contains(ref.Folder) {
		return linkedRun{}, missingError{fmt.Errorf("there is no such run in %s", s.reader.Within)}
	}
	run, err := s.reader.Load(r.Context(), ref)
	return s.linked(run), err
}

type runView struct {
	linkedRun
	Counters    counters.Set
	CountersErr error
	Timeline    timeline
	Partitions  partitions
	// Listed is one page of the attempts.
	Listed []history.Attempt
	Paging paging
	Failed int
}

func (s *site) run(r *http.Request) (any, error) {
	run, err := s.load(r)
	if err != nil {
		return nil, err
	}
	tries := run.Tries()
	view := runView{linkedRun: run, Timeline: timelineOf(run.Run, tries), Partitions: partitionsOf(tries)}
	view.Counters, view.CountersErr = s.reader.Counters(r.Context(), run.Run)

	for _, try := range tries {
		if try.State == protocol.Failed {
			view.Failed++
		}
	}
	rank := map[protocol.State]int{protocol.Failed: -1, protocol.Succeeded: 1}
	slices.SortStableFunc(tries, func(a, b history.Attempt) int {
		return cmp.Or(rank[a.State]-rank[b.State], cmp.Compare(b.Took, a.Took))
	})
	view.Listed, view.Paging = pageOf(r, tries, attemptsOnPage)
	return view, nil
}

// Replay returns the command that runs the failed task again.
func (v runView) Replay() string {
	return shellescape.QuoteCommand([]string{"coordinator", "replay", v.Folder.String(), v.Failure.Task.String()})
}

type taskView struct {
	linkedRun
	Task    protocol.TaskID
	Texts   []history.Text
	LogsErr error
	Paging  paging
}

func (s *site) task(r *http.Request) (any, error) {
	run, err := s.load(r)
	if err != nil {
		return nil, err
	}
	task, err := protocol.ParseTaskID(r.URL.Query().Get("task"))
	if err := cmp.Or(err, run.CheckTask(task)); err != nil {
		return nil, missingError{err}
	}
	logs, err := s.reader.Logs(r.Context(), run.Run, &task)
	view := taskView{linkedRun: run, Task: task, LogsErr: err}
	logs, view.Paging = pageOf(r, logs, logsOnPage)
	view.Texts = s.reader.Read(r.Context(), logs)
	return view, nil
}
