package faults

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/kubereduce/kubereduce/internal/conf"
	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/ship"
	"github.com/kubereduce/kubereduce/internal/store"
)

func TestMissingBucketIsFoundBeforeAnyTask(t *testing.T) {
	t.Parallel()
	for name, aim := range map[string]func(*world, store.Location){
		"input":  func(w *world, l store.Location) { w.job.Inputs = []string{l.String()} },
		"output": func(w *world, l store.Location) { w.job.Output = l },
		"work":   func(w *world, l store.Location) { w.job.Work = l },
		"logs":   func(w *world, l store.Location) { w.job.Logs = l },
	} {
		for _, kind := range bucketKinds {
			t.Run(name+"/"+kind, func(t *testing.T) {
				newSite(t, kind).enter(t, func(w *world) {
					missing := store.Location{Scheme: w.root.Scheme, Bucket: "missing", Key: "x"}
					aim(w, missing)
					w.refuses("missing", "the bucket does not exist")
					// The mistake does not outlast its correction.
					w.job.Inputs, w.job.Output = []string{w.root.Join("in").String()}, w.root.Join("out")
					w.job.Work, w.job.Logs = store.Location{}, store.Location{}
					w.finishes()
				})
			})
		}
	}
}

func TestWrongCredentialsAreFoundBeforeAnyTask(t *testing.T) {
	newSite(t, "minio").enter(t, func(w *world) {
		w.Server.Setenv(t)
		t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong")
		w.store = openStore(t, w.Server)
		w.startedNothing(w.fails(w.run(nil), failure.Usage, "credentials"))
	})
}

func TestReadOnlyOutputIsFoundBeforeAnyTask(t *testing.T) {
	t.Parallel()
	for _, kind := range bucketKinds {
		t.Run(kind, func(t *testing.T) {
			newSite(t, kind).enter(t, func(w *world) {
				target, err := url.Parse(w.Endpoint)
				w.must(err)
				forward := httputil.NewSingleHostReverseProxy(target)
				readOnly := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
					if r.Method == http.MethodGet || r.Method == http.MethodHead {
						forward.ServeHTTP(reply, r)
					} else {
						http.Error(reply, "<Error><Code>AccessDenied</Code></Error>", http.StatusForbidden)
					}
				}))
				defer readOnly.Close()
				w.Endpoint = readOnly.URL
				w.store = openStore(t, w.Server)
				w.refuses("write", "denied")
			})
		})
	}
}

func TestLimitsAreNamedBeforeAnyTask(t *testing.T) {
	t.Parallel()
	for words, exceed := range map[string]func(*world){
		"the limit is 20000": func(w *world) { w.job.Reducers = protocol.MaxTasks + 1 },
		"the limit is 65536": func(w *world) { w.job.Conf["large"] = strings.Repeat("x", conf.MaxSize) },
		"more than 1000000 splits": func(w *world) {
			w.write("in/d", strings.Repeat("x", 1<<20))
			w.job.Conf[conf.MaxSplitSize] = "1"
		},
		"the limits are 10000 files": func(w *world) {
			for range ship.MaxFiles + 1 {
				w.job.Files = append(w.job.Files, ship.Source{Location: w.root.Join("in/a"), Name: protocol.NewID()})
			}
		},
	} {
		t.Run(words, func(t *testing.T) {
			onFiles(t, func(w *world) {
				exceed(w)
				w.refuses(words)
			})
		})
	}
}

func TestLineLimitIsNamed(t *testing.T) {
	t.Parallel()
	onFiles(t, func(w *world) {
		w.write("in/d", strings.Repeat("x", int(w.job.Memory)/4))
		w.fails(w.run(nil), failure.Permanent, "in/d", "-memory")
		w.shows(nil)
	})
}

func TestCounterLimitHoldsAcrossTasksAndRuns(t *testing.T) {
	t.Parallel()
	onFiles(t, func(w *world) {
		// Each map has two counters, and all three together have four.
		w.job.Conf["ownCounter"], w.job.Conf[conf.MaxCounters] = "true", "3"
		w.job.Parallelism, w.job.Resume = 3, true
		for range 3 {
			w.fails(w.run(nil), failure.Permanent, "too many counters: the limit is 3")
		}
		w.shows(nil)
	})
}
