package coordinator_test

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/kubereduce/kubereduce/internal/conf"
	"github.com/kubereduce/kubereduce/internal/coordinator"
	"github.com/kubereduce/kubereduce/internal/counters"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/runner"
	"github.com/kubereduce/kubereduce/internal/runner/local"
	"github.com/kubereduce/kubereduce/internal/shuffle"
	"github.com/kubereduce/kubereduce/internal/store"
	"github.com/kubereduce/kubereduce/internal/store/storetest"
)

const (
	inputFiles  = 100_000
	fileSize    = 102 << 20 // ten make a map task
	maps        = 10_000
	reducers    = 1_000
	parallelism = 100
	memoryGoal  = 512 << 20
)

// BenchmarkLargeJob plans, supervises and publishes 10 TiB, with stand-ins for the input and the tasks.
func BenchmarkLargeJob(b *testing.B) {
	for _, c := range []struct {
		name string
		// keySize is that of a sorted job's samples.
		keySize  int
		replaced bool
	}{{"hashed", 0, false}, {"sorted", 32, false}, {"sorted-long-keys", 256, false}, {"sorted-long-keys-replaced", 256, true}} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				server := storetest.Files(b)
				s := &largeStore{Store: server.Store(b)}
				if err := s.Put(b.Context(), server.Root.Join("in", "stand-in"), nil); err != nil {
					b.Fatal(err)
				}
				job := coordinator.Job{
					Run: protocol.RunID(time.Now(), ""), Replaceable: true, Inputs: []string{server.Root.Join("in").String()}, Output: server.Root.Join("out"),
					Conf: conf.Conf{conf.MapSpeculative: "false", conf.ReduceSpeculative: "false"}, Reducers: reducers, Sorted: c.keySize > 0,
					Parallelism: parallelism, Memory: 512 << 20,
				}
				peak := watchMemory()
				if c.replaced {
					_, _ = s.run(b, job, c.keySize, true)
					runtime.GC() // its successor is another process
				}
				outcome, err := s.run(b, job, c.keySize, false)
				if got := outcome.Counters.Get(counters.MapInputRecords); err != nil || got != maps {
					b.Fatalf("%d maps counted, with error %v", got, err)
				}
				s.report(b, peak())
			}
		})
	}
}

// largeStore makes up the input, and measures the polls.
type largeStore struct {
	store.Store
	// polls holds the number of files in each listing of the inbox.
	polls []int
}

func (s *largeStore) List(ctx context.Context, dir store.Location, prefix string) ([]store.Object, error) {
	files, err := s.Store.List(ctx, dir, prefix)
	switch {
	case dir.Name() == "inbox":
		s.polls = append(s.polls, len(files))
	case dir.Name() == "in":
		files = nil
		for i := range inputFiles {
			name := fmt.Sprintf("events-2027-01-02-host-%06d-%032x.json", i, rand.Uint64())
			files = append(files, store.Object{Location: dir.Join(name), Size: fileSize, Version: fmt.Sprintf("%032x", rand.Uint64())})
		}
	}
	return files, err
}

func (s *largeStore) run(b *testing.B, job coordinator.Job, keySize int, stopAfterMaps bool) (coordinator.Outcome, error) {
	ctx, stop := context.WithCancel(b.Context())
	defer stop()
	tasks := local.New(parallelism, func(ctx context.Context, round runner.Round, index int) string {
		if stopAfterMaps && round.Phase == protocol.Reduce {
			stop()
			return ""
		}
		return fmt.Sprint(s.attempt(ctx, round, index, keySize))
	})
	defer tasks.Close()
	c := coordinator.Coordinator{Store: s, Runner: tasks, Log: slog.New(slog.DiscardHandler), Patience: coordinator.DefaultPatience, Show: func(coordinator.Progress) {}}
	return c.Run(ctx, job)
}

// attempt leaves what a task would, after half a second on average.
func (s *largeStore) attempt(ctx context.Context, round runner.Round, index, keySize int) error {
	a := round.Assignment
	report := protocol.Report{
		Attempt: protocol.NewID(), Round: round.ID, Task: protocol.TaskID{Phase: round.Phase, Number: round.Tasks[index]},
		State: protocol.Running, Host: "node-" + protocol.NewID(), Counters: counters.Set{},
	}
	for i := range 30 {
		report.Counters.Add(counters.Name{Group: fmt.Sprint("A group of counters, number ", i%5), Counter: fmt.Sprint("Records of kind ", i)}, 1)
	}
	work := protocol.Work{Location: a.Work}
	if _, err := protocol.Put(ctx, s.Store, work.Progress(report.Attempt), report); err != nil {
		return err
	}
	time.Sleep(rand.N(time.Second))

	if report.State = protocol.Succeeded; round.Phase == protocol.Map {
		report.Counters.Add(counters.MapInputRecords, 1)
		report.Output, report.Samples = &shuffle.Output{Size: 1 << 30}, samples(keySize)
	} else {
		output, name := protocol.Output{Location: a.Output}, fmt.Sprintf("part-r-%05d", report.Task.Number)
		w, err := s.Stage(ctx, output.Join(name), output.Tickets(a.Plan).Join(protocol.TicketName(report.Attempt, name)), 0)
		if err != nil {
			return err
		}
		part, err := w.Finish()
		if err != nil {
			return err
		}
		report.Parts = []store.Staged{part}
	}
	_, err := protocol.Put(ctx, s.Store, work.Result(report.Attempt), report)
	return err
}

// samples returns as many keys as a map of this job may report.
func samples(keySize int) *shuffle.Samples {
	if keySize == 0 {
		return nil
	}
	s := &shuffle.Samples{Weight: 1 << 24}
	for range 60 {
		s.Keys = append(s.Keys, fmt.Appendf(nil, "%-*x", keySize, rand.Uint64()))
	}
	return s
}

func (s *largeStore) report(b *testing.B, peak uint64) {
	mean := func(polls []int) (mean float64) {
		for _, files := range polls {
			mean += float64(files) / float64(len(polls))
		}
		return mean
	}
	b.ReportMetric(float64(peak>>20), "peak-MiB")
	b.ReportMetric(mean(s.polls[:len(s.polls)/2]), "files/early-poll")
	b.ReportMetric(mean(s.polls[len(s.polls)/2:]), "files/late-poll")
	b.ReportMetric(float64(slices.Max(s.polls)), "files/largest-poll")
	if peak > memoryGoal {
		b.Errorf("the peak of %d MiB is over the goal", peak>>20)
	}
}

// watchMemory samples all that the Go runtime holds of the system's memory.
func watchMemory() (stop func() (peak uint64)) {
	debug.FreeOSMemory()
	var peak uint64
	var watching sync.WaitGroup
	done := make(chan struct{})
	watching.Go(func() {
		held := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
		for ticks := time.Tick(5 * time.Millisecond); ; {
			metrics.Read(held)
			peak = max(peak, held[0].Value.Uint64()-held[1].Value.Uint64())
			select {
			case <-done:
				return
			case <-ticks:
			}
		}
	})
	return func() uint64 {
		close(done)
		watching.Wait()
		return peak
	}
}
