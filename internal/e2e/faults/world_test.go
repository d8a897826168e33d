// Package faults proves the guarantees by running coordinators and tasks in this
// process, each behind its own wrapper of the store and the runner.
package faults

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"hash/fnv"
	"log/slog"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kubereduce/kubereduce/internal/conf"
	"github.com/kubereduce/kubereduce/internal/coordinator"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/runner"
	"github.com/kubereduce/kubereduce/internal/store"
	"github.com/kubereduce/kubereduce/internal/store/storetest"
)

var seed = flag.Uint64("seed", 1, "picks the order of operations, and the cases of a sweep")

func TestMain(m *testing.M) {
	for _, pair := range (storetest.Server{Endpoint: "http://127.0.0.1:1"}).Env() {
		name, value, _ := strings.Cut(pair, "=")
		_ = os.Setenv(name, value)
	}
	// Tests on servers mostly wait for a heartbeat to be still.
	_ = flag.Set("test.parallel", "6")
	m.Run()
}

// site is a store on which each test gets a world.
type site struct {
	storetest.Server
	store store.Store
}

var bucketKinds = []string{"gofakes3", "fake-gcs"}

func newSite(t *testing.T, kind string) site {
	server := storetest.Kinds[kind](t)
	return site{server, openStore(t, server)}
}

// openStore names the endpoint in an option, since parallel tests cannot set variables.
func openStore(t *testing.T, server storetest.Server) store.Store {
	var buckets []string
	if !server.Root.IsLocal() {
		for _, bucket := range []string{server.Root.Bucket, "missing"} {
			buckets = append(buckets, server.Root.Scheme+"://"+bucket+"?endpoint="+server.Endpoint)
		}
	}
	s, err := store.New(buckets)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// onFiles runs a test on local files.
func onFiles(t *testing.T, test func(*world)) { newSite(t, "files").enter(t, test) }

// onEachStore runs a test on files, S3 and GCS.
func onEachStore(t *testing.T, test func(*world)) {
	for _, kind := range append([]string{"files"}, bucketKinds...) {
		t.Run(kind, func(t *testing.T) { newSite(t, kind).enter(t, test) })
	}
}

// enter gives files a simulated clock, on which waiting is free and load does not show. Servers need the real one.
func (s site) enter(t *testing.T, test func(*world)) {
	if !s.Root.IsLocal() {
		s.inhabit(t, 1500*time.Millisecond, test)
		return
	}
	synctest.Test(t, func(t *testing.T) { s.inhabit(t, coordinator.DefaultPatience, test) })
}

// world is a folder with an input, and the processes that work in it.
type world struct {
	*testing.T
	site
	root     store.Location
	patience time.Duration
	input    []string

	// What a test may change before it starts a run.
	job           coordinator.Job
	attemptScript func(id protocol.TaskID, try int) script
	copies        int
	refusal       error

	// shared is the cluster of the runs that are Replaceable.
	shared     *cluster
	runs       []*run
	background sync.WaitGroup

	mutex    sync.Mutex
	random   *rand.Rand
	trace    []string
	attempts []*process
	// finished holds the tasks that have stored a success, and started those that each coordinator gave an attempt.
	finished map[protocol.TaskID]bool
	started  map[string][]protocol.TaskID
}

func (s site) inhabit(t *testing.T, patience time.Duration, test func(*world)) {
	name := fnv.New64()
	name.Write([]byte(t.Name()))
	w := &world{
		T: t, site: s, root: s.Root.Join(protocol.NewID()), patience: patience, copies: 1, refusal: errInjected,
		attemptScript: func(protocol.TaskID, int) script { return nil },
		random:        rand.New(rand.NewPCG(*seed, name.Sum64())),
		finished:      map[protocol.TaskID]bool{}, started: map[string][]protocol.TaskID{},
	}
	for _, file := range []string{"a", "b", "c"} {
		w.input = append(w.input, file+"1", file+"2")
		w.write("in/"+file, file+"1\n"+file+"2\n")
	}
	w.job = coordinator.Job{
		Name: "salted", Inputs: []string{w.root.Join("in").String()}, Output: w.root.Join("out"),
		Conf: conf.Conf{}, Reducers: 2, Parallelism: 2, Memory: 1 << 20,
	}
	if !s.Root.IsLocal() {
		// On the real clock any task may seem slow.
		w.job.Conf = conf.Conf{conf.MapSpeculative: "false", conf.ReduceSpeculative: "false"}
	}
	defer func() {
		if w.settle(); t.Failed() {
			t.Log(strings.Join(w.trace, ""))
		}
	}()
	test(w)
}

// settle wakes whatever is frozen, and waits until every process has ended.
func (w *world) settle() {
	for _, r := range w.runs {
		r.kill()
		r.wake()
		<-r.ended
	}
	if w.shared != nil {
		w.shared.stop()
		w.shared = nil
	}
	for _, attempt := range w.attempts {
		attempt.wake()
	}
	w.background.Wait()
}

// wakeAttempt takes a name such as map-0.1.
func (w *world) wakeAttempt(name string) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.attempts[slices.IndexFunc(w.attempts, func(p *process) bool { return p.name == name })].wake()
}

func (w *world) draw(n int) int {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.random.IntN(n)
}

// delay lets the seed choose which process goes next.
func (w *world) delay() {
	if w.root.IsLocal() {
		time.Sleep(time.Duration(1 + w.draw(int(2*time.Millisecond))))
	}
}

func (w *world) mostTasks() int { return max(len(w.input), w.job.Reducers) }

func (w *world) noteResult(file store.Location, data []byte) {
	var report protocol.Report
	if strings.HasSuffix(file.Key, ".result") && json.Unmarshal(data, &report) == nil && report.State == protocol.Succeeded {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		w.finished[report.Task] = true
	}
}

func (w *world) noteRound(coordinator string, round protocol.Round) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for _, number := range round.Tasks {
		w.started[coordinator] = append(w.started[coordinator], protocol.TaskID{Phase: round.Phase, Number: number})
	}
}

// run is one coordinator.
type run struct {
	*process
	job coordinator.Job
	// inherited holds the tasks that were finished before it started.
	inherited map[protocol.TaskID]bool

	ended   chan struct{}
	outcome coordinator.Outcome
	err     error
	took    time.Duration
}

// start starts a coordinator of w.job. Those that are Replaceable share an id and a cluster.
func (w *world) start(s script) *run {
	r := &run{job: w.job, ended: make(chan struct{})}
	ctx, p := w.newProcess(context.Background(), fmt.Sprint("coordinator-", len(w.runs)), s)
	w.mutex.Lock()
	r.process, r.inherited = p, maps.Clone(w.finished)
	w.mutex.Unlock()

	var tasks *cluster
	r.job.Conf, r.job.Run = maps.Clone(w.job.Conf), runID(len(w.runs))
	if r.job.Replaceable {
		if w.shared == nil {
			w.shared = w.newCluster()
		}
		tasks, r.job.Run = w.shared, cmp.Or(w.job.Run, runID(0))
	} else {
		tasks = w.newCluster()
	}
	w.runs = append(w.runs, r)
	go func() {
		defer close(r.ended)
		began := time.Now()
		c := coordinator.Coordinator{Store: p, Runner: client{tasks, p, make(chan runner.Event, 1000)}, Log: slog.New(slog.DiscardHandler), Patience: w.patience}
		r.outcome, r.err = c.Run(ctx, r.job)
		if r.took = time.Since(began); !r.job.Replaceable {
			tasks.stop()
		}
	}()
	return r
}

func runID(number int) string { return protocol.RunID(time.Unix(int64(number), 0), "") }

func (r *run) wait() *run {
	<-r.ended
	return r
}

// untilPaused also returns if the run ends instead.
func (r *run) untilPaused() {
	select {
	case <-r.paused:
	case <-r.ended:
	}
}

// run runs a coordinator to its end.
func (w *world) run(s script) *run { return w.start(s).wait() }

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) write(name, content string) {
	w.Helper()
	w.must(w.store.Put(w.Context(), w.root.Join(name), []byte(content)))
}

// files returns the contents of all files beneath a folder, by their paths in it.
func (w *world) files(dir string) map[string]string {
	w.Helper()
	objects, err := store.Walk(w.Context(), w.store, w.root.Join(dir))
	w.must(err)
	files := map[string]string{}
	for _, object := range objects {
		if data, err := w.store.Get(w.Context(), object.Location); !protocol.IsAbsent(err) {
			w.must(err)
			files[strings.TrimPrefix(object.Location.Key, w.root.Join(dir).Key+"/")] = string(data)
		}
	}
	return files
}
