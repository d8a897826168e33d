package web

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kubereduce/kubereduce/internal/history"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/store"
)

const runsOnPage = 50

// indexCache spares a large bucket a search for every page.
type indexCache struct {
	// ctx is the server's, so that an impatient reload does not start the search over.
	ctx    context.Context
	reader history.Reader

	mu      sync.Mutex
	index   history.Index
	expires time.Time
}

// get keeps an index for ten times as long as it took to make.
func (c *indexCache) get() (history.Index, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if began := time.Now(); began.After(c.expires) {
		index, err := c.reader.Find(c.ctx)
		if err != nil {
			return index, err
		}
		c.index, c.expires = index, time.Now().Add(10*time.Since(began))
	}
	return c.index, nil
}

// linkedRun is a run as the pages name it.
type linkedRun struct {
	history.Run
	Path string
}

func (s *site) linked(run history.Run) linkedRun { return linkedRun{run, s.reader.Path(run.Folder)} }

func (r linkedRun) query() string { return url.Values{"output": {r.Path}, "id": {r.Name}}.Encode() }

// Link returns the address of the run's page.
func (r linkedRun) Link() string { return "run?" + r.query() }

// TaskLink returns the address of a task's page.
func (r linkedRun) TaskLink(task protocol.TaskID) string {
	return "task?" + r.query() + "&task=" + url.QueryEscape(task.String())
}

type runsView struct {
	Prefix  store.Location
	Filter  string
	Runs    []linkedRun
	Paging  paging
	Skipped []error
}

// runs reads the records of one page only.
func (s *site) runs(r *http.Request) (any, error) {
	index, err := s.index.get()
	if err != nil {
		return nil, err
	}
	view := runsView{Prefix: s.reader.Within, Filter: r.URL.Query().Get("filter"), Skipped: index.Skipped}
	refs := slices.DeleteFunc(slices.Clone(index.Refs), func(ref history.Ref) bool {
		return !strings.Contains(s.reader.Path(ref.Folder), view.Filter) && !strings.Contains(ref.Name, view.Filter)
	})
	refs, view.Paging = pageOf(r, refs, runsOnPage)
	for _, run := range s.reader.Summaries(r.Context(), refs) {
		view.Runs = append(view.Runs, s.linked(run))
	}
	return view, nil
}
