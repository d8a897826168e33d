package web

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/kubereduce/kubereduce/internal/console"
	"github.com/kubereduce/kubereduce/internal/history"
	"github.com/kubereduce/kubereduce/internal/store"
)

//go:embed pages
var files embed.FS

type site struct {
	reader history.Reader
	pages  *template.Template
	index  indexCache
}

// missingError is a request for something that is not there.
type missingError struct{ error }

func parsePages() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		// html/template keeps markup inert; text also shows control characters and stray bytes.
		"text":     func(value any) string { return console.Clean(fmt.Sprintf("%s", value)) },
		"size":     history.Size,
		"duration": history.Duration,
		"number":   humanize.Comma,
		"count":    func(n int) string { return humanize.Comma(int64(n)) },
		"time":     func(t time.Time) string { return t.Local().Format("2006-01-02 15:04:05 MST") },
	}).ParseFS(files, "pages/*.html"))
}

// page renders what load returns, or else its error.
func (s *site) page(name string, load func(*http.Request) (any, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		view, err := load(r)
		shown, status := name, http.StatusOK
		if err != nil {
			shown, view, status = "error.html", err, statusOf(err)
		}
		var page bytes.Buffer
		if err := s.pages.ExecuteTemplate(&page, shown, view); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(status)
		_, _ = page.WriteTo(w) // the browser has gone
	})
}

func statusOf(err error) int {
	if _, missing := errors.AsType[missingError](err); missing || errors.Is(err, store.ErrNotFound) || errors.Is(err, history.ErrOutside) {
		return http.StatusNotFound
	}
	return http.StatusBadGateway
}
