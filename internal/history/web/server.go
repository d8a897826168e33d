// Package web serves read-only pages about the runs beneath a folder.
package web

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/kubereduce/kubereduce/internal/history"
)

// policy allows the style sheet and the filter's form, and no script at all.
const policy = "default-src 'none'; style-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Serve shows what is in reader.Within until ctx ends.
func Serve(ctx context.Context, listener net.Listener, reader history.Reader) error {
	s := &site{reader: reader, pages: parsePages(), index: indexCache{ctx: ctx, reader: reader}}
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", s.page("runs.html", s.runs))
	mux.Handle("GET /run", s.page("run.html", s.run))
	mux.Handle("GET /task", s.page("task.html", s.task))
	mux.HandleFunc("GET /style.css", func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, files, "pages/style.css") })

	server := &http.Server{Handler: guard(mux, IsLoopback(listener)), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// IsLoopback reports whether only this machine can reach a listener.
func IsLoopback(listener net.Listener) bool { return isLoopbackHost(listener.Addr().String()) }

func isLoopbackHost(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

func guard(next http.Handler, loopback bool) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-cache")
		// Any site can point its own name at 127.0.0.1, and could then read these pages.
		if loopback && !isLoopbackHost(r.Host) {
			http.Error(w, "These pages are served only as localhost or a loopback address.", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}
