package task

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/kubereduce/kubereduce/internal/conf"
	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/shuffle"
	"github.com/kubereduce/kubereduce/internal/store"
)

const (
	maxMessage = 16 << 10
	// logEvery is how many progress reports pass between copies of a growing log.
	logEvery = 4
)

var errRunOver = failure.Interrupted.Errorf("the run is over")

// reporter tells the coordinator how an attempt is doing, and how it ended.
type reporter struct {
	*attempt
	work      protocol.Work
	host      string
	storedLog int64
}

func newReporter(a *attempt) *reporter {
	host, _ := os.Hostname()
	return &reporter{attempt: a, work: protocol.Work{Location: a.Assignment.Work}, host: host}
}

// watch reports progress and enforces the timeout until it is stopped.
func (r *reporter) watch() (stop func()) {
	ctx, cancel := context.WithCancel(r.Context)
	var running sync.WaitGroup
	every := func(interval time.Duration, do func()) {
		running.Go(func() {
			for ticks := time.Tick(interval); ; do() {
				select {
				case <-ctx.Done():
					return
				case <-ticks:
				}
			}
		})
	}
	reports := 0
	every(r.Assignment.ReportEvery, func() {
		r.reportProgress(ctx, reports%logEvery == 0)
		reports++
	})
	if r.Options.Timeout > 0 {
		every(max(r.Options.Timeout/10, time.Millisecond), r.timeoutCheck())
	}
	return func() {
		cancel()
		running.Wait()
	}
}

// reportProgress ignores errors, since the work itself will meet any that last.
func (r *reporter) reportProgress(ctx context.Context, withLog bool) {
	if r.runIsOver(ctx) {
		r.Fail(errRunOver)
		return
	}
	if withLog {
		_ = r.storeLog(ctx)
	}
	_, _ = protocol.Put(ctx, r.store, r.work.Progress(r.id), r.describe(protocol.Report{State: protocol.Running}))
}

func (r *reporter) timeoutCheck() func() {
	var last []any
	lastChange := time.Now()
	return func() {
		report := r.describe(protocol.Report{})
		now := []any{report.Counters, report.Done, r.activity.Load(), r.log.written()}
		// Fetching files is timed by the store.
		if !reflect.DeepEqual(now, last) || r.fetching.Load() {
			last, lastChange = now, time.Now()
		} else if time.Since(lastChange) >= r.Options.Timeout {
			r.Fail(fmt.Errorf("timed out after %s with no input read, no output and no status; allow more with -D %s=MILLISECONDS", r.Options.Timeout, conf.TaskTimeout))
		}
	}
}

// runIsOver keeps a late attempt from leaving files in an output that has been cleaned up.
func (r *reporter) runIsOver(ctx context.Context) bool {
	_, err := r.store.Stat(ctx, protocol.Output{Location: r.Assignment.Output}.Plan(r.Assignment.Plan))
	return errors.Is(err, store.ErrNotFound)
}

func (r *reporter) describe(report protocol.Report) protocol.Report {
	report.Attempt, report.Round, report.Task, report.Host = r.id, r.Assignment.ID, r.ID, r.host
	report.Elapsed = time.Since(r.started)
	report.Counters, report.Status, report.Warning = r.snapshot()
	report.Status = r.log.mask(report.Status)
	if p := r.progress.Load(); p != nil {
		report.Done, report.Total = p.done(), p.total
	}
	return report
}

func (r *reporter) storeLog(ctx context.Context) error {
	size := r.log.written()
	if size == r.storedLog {
		return nil
	}
	err := r.store.Put(ctx, r.Assignment.Logs.Join(protocol.LogName(r.ID, r.Assignment.Try, r.id)), r.log.contents())
	if err == nil {
		r.storedLog = size
	}
	return err
}

// finish stores an attempt's result, and returns its failure.
func (r *reporter) finish(ctx context.Context, result protocol.Report, err error) error {
	if r.process != nil {
		r.process.release()
	}
	if logErr := r.storeLog(ctx); err == nil {
		err = logErr
	}
	report := result
	if report.State = protocol.Succeeded; err != nil {
		r.discard(ctx, result)
		report = r.failed(err)
	}
	_, putErr := protocol.Put(ctx, r.store, r.work.Result(r.id), r.describe(report))
	// Looking last leaves no gap: a clean-up that starts later finds all that was written.
	if !r.runIsOver(ctx) {
		return errors.Join(err, putErr)
	}
	r.discard(ctx, result)
	r.removeTraces(ctx)
	if err != nil {
		return fmt.Errorf("%w, or its plan under %s cannot be seen from here", errRunOver, r.Assignment.Output)
	}
	return nil
}

func (r *reporter) failed(err error) protocol.Report {
	kind, message := failure.KindOf(err), r.log.mask(err.Error())
	if errors.Is(err, syscall.ENOSPC) {
		kind = failure.Permanent
	}
	if split := r.reading.Load(); split != nil {
		message = "input " + split.String() + ": " + message
	}
	report := protocol.Report{
		State:   protocol.Failed,
		Failure: &protocol.Failure{Kind: kind, Message: strings.ToValidUTF8(message[:min(len(message), maxMessage)], "\uFFFD")},
	}
	if lost, ok := errors.AsType[*shuffle.LostError](err); ok {
		report.LostMaps = lost.Tasks
	}
	return report
}

// discard takes back what an attempt wrote. The coordinator sweeps up anything that it misses.
func (r *reporter) discard(ctx context.Context, result protocol.Report) {
	for _, part := range result.Parts {
		_ = r.store.Revoke(ctx, part.Ticket)
	}
	if result.Output != nil {
		_ = r.store.Delete(ctx, store.Object{Location: r.work.MapOutput(r.id)})
	}
}

// removeTraces removes a late attempt's reports, and the local folders that it has made again.
func (r *reporter) removeTraces(ctx context.Context) {
	output, plan := protocol.Output{Location: r.Assignment.Output}, r.Assignment.Plan
	_ = r.store.Delete(ctx, store.Object{Location: r.work.Progress(r.id)}, store.Object{Location: r.work.Result(r.id)})
	for _, dir := range []store.Location{
		r.work.Inbox(), r.work.MapOutput(r.id).Dir(), r.work.Location, output.Tickets(plan), output.PlanDir(plan), output.Temporary(),
	} {
		_ = r.store.Prune(ctx, dir)
	}
}
