// Package mrtest runs a job inside go test, on the real engine and in the test's own process.
package mrtest

import (
	"cmp"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kubereduce/kubereduce/internal/conf"
	"github.com/kubereduce/kubereduce/internal/coordinator"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/runner/local"
	"github.com/kubereduce/kubereduce/internal/ship"
	"github.com/kubereduce/kubereduce/internal/store"
	"github.com/kubereduce/kubereduce/internal/task"
	"github.com/kubereduce/kubereduce/mr"
)

// Options describe a run. Only an input is required.
type Options struct {
	// Input maps the names of input files to their contents.
	Input map[string]string
	// Paths are more inputs, as on the command line.
	Paths []string
	// SideFiles maps names to contents, as if shipped with -files.
	SideFiles map[string]string
	// Conf holds the -D options.
	Conf map[string]string

	// Reducers is 1 if it is zero. MapOnly runs none.
	Reducers int
	MapOnly  bool
	Sorted   bool
	// Memory is the engine's budget in bytes, 64 MiB if it is zero. A small one forces spills.
	Memory int64
	// Parallelism is how many tasks run at once, 1 if it is zero.
	Parallelism int
}

// Result is what a run wrote.
type Result struct {
	// Parts holds the contents of the part files in order, and Output all of them joined.
	Parts  []string
	Output string
	// Counters maps a group and a name to a value.
	Counters map[string]map[string]int64
}

// Run runs a job, and fails the test if the job fails.
func Run(t testing.TB, job mr.Definition, options Options) Result {
	t.Helper()
	result, err := Try(t, job, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// Try is Run for a job that may fail. Unless Conf says otherwise, a task has one attempt.
func Try(t testing.TB, job mr.Definition, options Options) (Result, error) {
	t.Helper()
	s, err := store.New(nil)
	if err != nil {
		t.Fatal(err)
	}
	definition := task.Definition(job)
	request := newJob(t, definition.Name(), options)
	runner := local.New(request.Parallelism, local.InProcess(s, definition))
	defer runner.Close()

	c := coordinator.Coordinator{Store: s, Runner: runner, Log: slog.New(slog.DiscardHandler), Patience: coordinator.DefaultPatience}
	outcome, err := c.Run(t.Context(), request)
	logs := protocol.Output{Location: request.Output}.Logs().Join(request.Run)
	for _, log := range readFiles(t, logs, ".log") {
		t.Log(log)
	}
	parts := readFiles(t, request.Output, "part-")
	return Result{Parts: parts, Output: strings.Join(parts, ""), Counters: outcome.Counters}, err
}

func newJob(t testing.TB, name string, options Options) coordinator.Job {
	dir := store.Location{Scheme: store.File}.Join(t.TempDir())
	job := coordinator.Job{
		Run: protocol.RunID(time.Now(), name), Name: name, Output: dir.Join("output"),
		Conf:     conf.Conf{conf.MapAttempts: "1", conf.ReduceAttempts: "1", conf.MapSpeculative: "false", conf.ReduceSpeculative: "false"},
		Reducers: cmp.Or(options.Reducers, 1), Sorted: options.Sorted,
		Memory: cmp.Or(options.Memory, 64<<20), Parallelism: cmp.Or(options.Parallelism, 1),
	}
	if options.MapOnly {
		job.Reducers = 0
	}
	for name, value := range options.Conf {
		job.Conf.Set(name, value)
	}
	for _, name := range slices.Sorted(maps.Keys(options.Input)) {
		job.Inputs = append(job.Inputs, writeFile(t, dir.Join("input", name), options.Input[name]).String())
	}
	job.Inputs = append(job.Inputs, options.Paths...)
	for name, content := range options.SideFiles {
		job.Files = append(job.Files, ship.Source{Location: writeFile(t, dir.Join("side", name), content), Name: name})
	}
	return job
}

func writeFile(t testing.TB, file store.Location, content string) store.Location {
	if err := cmp.Or(os.MkdirAll(file.Dir().String(), 0o755), os.WriteFile(file.String(), []byte(content), 0o644)); err != nil {
		t.Fatal(err)
	}
	return file
}

// readFiles returns the files of a folder whose names hold some text.
func readFiles(t testing.TB, dir store.Location, text string) (contents []string) {
	entries, _ := os.ReadDir(dir.String()) // a job that is refused has no folder
	for _, entry := range entries {
		if strings.Contains(entry.Name(), text) {
			data, err := os.ReadFile(filepath.Join(dir.String(), entry.Name()))
			if err != nil {
				t.Fatal(err)
			}
			contents = append(contents, string(data))
		}
	}
	return contents
}
