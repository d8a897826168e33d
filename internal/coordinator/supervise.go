package coordinator

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/kubereduce/kubereduce/internal/counters"
	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/runner"
	"github.com/kubereduce/kubereduce/internal/store"
)

// supervisor gets every task a result. First attempts, retries, backups and
// lost maps are all just another round.
type supervisor struct {
	*run
	assignment protocol.Assignment
	// live holds the rounds that the runner knows of.
	live map[string]bool

	journalLength int
	inbox         map[store.Location]letter
	userCounters  counters.Set

	lastResult, lastRecord time.Time
	shownFailure           bool
	shownWarnings          int
}

func (r *run) newSupervisor(ctx context.Context, continuing bool) (*supervisor, error) {
	r.tasks = newLedger(r.plan, r.options.attempts)
	s := &supervisor{run: r, live: map[string]bool{}, userCounters: counters.Set{}, assignment: protocol.Assignment{
		Job: r.job.Name, Buckets: strings.Join(r.job.Buckets, " "), Output: r.job.Output, Plan: r.plan.ID, PlanDigest: protocol.DigestOf(r.plan),
		Work: r.plan.Work.Location, Logs: r.logs(), Memory: r.job.Memory, Image: r.job.Image,
		// The more tasks there are to hear from, the less often each speaks.
		ReportEvery: r.Patience / 15 * time.Duration(min(1+r.job.Parallelism/32, 10)),
	}}
	if err := s.assignment.SetConf(r.job.Conf, r.plan); err != nil || !continuing {
		return s, err
	}
	return s, s.recover(ctx)
}

func (s *supervisor) supervise(ctx context.Context) (err error) {
	defer func() {
		if !s.handsOver(ctx) {
			s.stopAll(ctx)
		}
	}()
	s.Log.Info("Running job: " + s.job.Run)
	s.lastResult = time.Now()
	if err := s.adopt(ctx); err != nil {
		return err
	}
	// Only now, so that a refusal stops the adopted tasks.
	if err := s.checkSettings(); err != nil && s.tasks.current() != nil {
		return err
	}
	for {
		if err := s.act(ctx); err != nil || s.tasks.current() == nil {
			return err
		}
		events, err := s.wait(ctx)
		if err != nil {
			return err
		}
		// The poll comes after the events, so an attempt that has ended has no result unless it is found now.
		if err := s.poll(ctx); err != nil {
			return err
		}
		if err := s.takeEvents(ctx, events); err != nil {
			return err
		}
	}
}

// act does what the ledger calls for.
func (s *supervisor) act(ctx context.Context) error {
	s.failSilentAttempts()
	if err := s.reportFailures(); err != nil {
		return err
	}
	if s.Show != nil {
		s.Show(s.tasks.progress())
	}
	if err := s.settleRounds(ctx); err != nil {
		return err
	}
	p := s.tasks.current()
	if p == nil {
		return nil
	}
	if err := s.startRounds(ctx, p, p.takePending(), false); err != nil {
		return err
	}
	if err := s.startRounds(ctx, p, s.stragglers(p), true); err != nil {
		return err
	}
	// The record grows with the run, so it is written the less often.
	if time.Since(s.lastRecord) < max(s.Patience/5, time.Duration(len(s.tasks.attempts))*5*time.Millisecond) {
		return nil
	}
	s.lastRecord = time.Now()
	return s.storeRecord(ctx, protocol.Running, nil)
}

// wait returns when it is time to poll: at once if an attempt has ended, and
// otherwise the later the longer nothing has happened.
func (s *supervisor) wait(ctx context.Context) (events []runner.Event, err error) {
	shortest := 50 * time.Millisecond
	if s.plan.Work.IsLocal() {
		shortest = 10 * time.Millisecond
	}
	timer := time.NewTimer(min(max(time.Since(s.lastResult)/20, shortest), s.assignment.ReportEvery/2))
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-timer.C:
			return events, nil
		case event := <-s.Runner.Events():
			switch a := s.tasks.find(event.Round, event.Task); {
			case event.Kind == runner.Notice:
				s.Log.Warn(event.Text)
			case event.Kind == runner.Started && a != nil:
				s.tasks.start(a, time.Now())
			case event.Kind == runner.Fatal || a != nil && a.State == protocol.Running:
				// Gathering those that come together saves polls.
				if events = append(events, event); len(events) == 1 {
					timer.Reset(time.Millisecond / 5)
				}
			}
		}
	}
}

func (s *supervisor) poll(ctx context.Context) error {
	results, progress, err := s.emptyInbox(ctx)
	if err != nil {
		return err
	}
	now := time.Now()
	for _, report := range progress {
		if a := s.tasks.find(report.Round, report.Task.Number); a != nil && a.State == protocol.Running {
			s.tasks.hear(a, report, now)
		}
	}
	for _, result := range results {
		s.lastResult = now
		if s.tasks.takeResult(result, now); result.State == protocol.Succeeded {
			s.userCounters.Merge(result.Counters)
			s.showWarning(result)
		}
	}
	// Tasks that each keep to the limits may pass them together.
	return s.options.Limits.Check(s.userCounters)
}

// showWarning shows the first few, since every task of a job may have the same.
func (s *supervisor) showWarning(result *protocol.Report) {
	const most = 5
	if result.Warning != "" && s.shownWarnings < most {
		s.shownWarnings++
		s.Log.Warn(fmt.Sprintf("%s: %s", result.Task, result.Warning))
	}
}

func (s *supervisor) takeEvents(ctx context.Context, events []runner.Event) error {
	for _, event := range events {
		if event.Kind == runner.Fatal {
			return event.Err
		}
		a := s.tasks.find(event.Round, event.Task)
		if a.State != protocol.Running {
			continue
		}
		cause := protocol.Failure{Kind: failure.Interrupted, Message: event.Text}
		if event.Kind == runner.Ended {
			cause = protocol.Failure{Kind: failure.Ordinary, Message: s.inputOf(ctx, a.Task) + "it ended with no result: " + event.Text}
		}
		s.tasks.fail(a, cause, time.Now())
	}
	return nil
}

// inputOf names a map's input for an attempt that could not.
func (s *supervisor) inputOf(ctx context.Context, id protocol.TaskID) string {
	if id.Phase != protocol.Map {
		return ""
	}
	splits, err := s.plan.ReadSplits(ctx, s.Store, id.Number)
	switch {
	case err != nil:
		return ""
	case len(splits) > 1:
		return fmt.Sprintf("input %s and %d more splits: ", splits[0], len(splits)-1)
	}
	return fmt.Sprintf("input %s: ", splits[0])
}

// reportFailures shows the first failure whole, and returns one that ends the run.
func (s *supervisor) reportFailures() error {
	failures := s.tasks.failures
	s.tasks.failures = nil
	for _, failed := range failures {
		firstLine, _, _ := strings.Cut(failed.Error(), "\n")
		switch {
		case s.tasks.task(failed.task).result != nil: // another attempt has succeeded meanwhile
		case failed.final:
			return failed.cause.Kind.Mark(failed)
		case failed.cause.Kind == failure.Interrupted:
			s.Log.Warn(fmt.Sprintf("%s was stopped, and starts again at no cost: %s", failed.task, failed.cause.Message))
		case s.shownFailure:
			s.Log.Warn(strings.TrimSuffix(firstLine, "; its stderr ends:"))
		default:
			s.shownFailure = true
			s.Log.Warn(failed.Error())
		}
	}
	return nil
}
