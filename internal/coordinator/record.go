package coordinator

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/kubereduce/kubereduce/internal/counters"
	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/store"
)

const (
	keptRuns       = 20
	recordedInputs = 100
)

// logs returns the folder of this run's task logs.
func (r *run) logs() store.Location {
	if r.job.Logs.IsZero() {
		return r.output.Logs().Join(r.job.Run)
	}
	return r.job.Logs.Join(r.job.Run)
}

// probeLogs finds out before any task starts whether -logs can be written.
func (r *run) probeLogs(ctx context.Context) error {
	if r.job.Logs.IsZero() {
		return nil
	}
	probe := r.logs().Join("probe")
	if err := r.Store.Put(ctx, probe, nil); err != nil {
		return err
	}
	return r.Store.Delete(ctx, store.Object{Location: probe})
}

// storeRecord writes counters.json and then run.json, so that a record that says a run is over has its final counters.
func (r *run) storeRecord(ctx context.Context, state protocol.State, cause error) error {
	masked, _ := r.job.Conf.Masked()
	record := protocol.Record{
		Version: protocol.Version, ID: r.job.Run, Job: r.job.Name, State: state, Runner: r.job.Runner,
		Started: r.started, Updated: time.Now(),
		Inputs: r.job.Inputs[:min(len(r.job.Inputs), recordedInputs)], Output: r.job.Output,
		Conf: masked, Reducers: r.job.Reducers, Sorted: r.job.Sorted, Memory: r.job.Memory,
		InputFiles: r.plan.InputFiles, InputBytes: r.plan.InputBytes, Maps: r.plan.Maps, Plan: r.plan.ID,
	}
	if !r.job.Logs.IsZero() {
		record.Logs = r.logs()
	}
	if cause != nil {
		record.Failure = &protocol.Failure{Kind: failure.KindOf(cause), Message: cause.Error(), Task: failedTask(cause)}
	}
	totals := r.counters
	if r.tasks != nil {
		progress := r.tasks.progress()
		record.MapProgress, record.ReduceProgress = progress.Map.Fraction, progress.Reduce.Fraction
		record.Attempts, record.Choice = r.tasks.history(), r.tasks.choiceDigest
		if len(record.Attempts) > 0 && record.Attempts[0].Started.Before(record.Started) {
			record.Started = record.Attempts[0].Started
		}
		if state == protocol.Running {
			totals = r.tasks.liveCounters()
		}
	}
	if totals == nil {
		totals = counters.Set{}
	}
	return r.owner.put(ctx, r.plan.ID, message{r.output.Counters(r.job.Run), totals}, message{r.output.Record(r.job.Run), record})
}

// needsTidying reports whether the predecessor that completed this run left something to clean up.
func (r *run) needsTidying(ctx context.Context) (bool, error) {
	left, err := r.Store.List(ctx, r.output.Temporary(), "")
	if err != nil || len(left) == 0 {
		return false, err
	}
	// Claiming the output would get in the way of a later run.
	plans, err := r.storedPlans(ctx)
	return !slices.ContainsFunc(plans, func(id string) bool { return id > r.job.Run }), err
}

// loadOwnSuccess takes the counters of this run if a predecessor completed it.
func (r *run) loadOwnSuccess(ctx context.Context) (bool, error) {
	if !r.job.Replaceable {
		return false, nil
	}
	record, err := protocol.Get[protocol.Record](ctx, r.Store, r.output.Record(r.job.Run), "")
	if err == nil && record.State == protocol.Succeeded && r.options.markSuccess {
		_, err = r.Store.Stat(ctx, r.output.Success())
	}
	if protocol.IsAbsent(err) || err == nil && record.State != protocol.Succeeded {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	totals, err := protocol.Get[counters.Set](ctx, r.Store, r.output.Counters(r.job.Run), "")
	if err != nil {
		return false, err
	}
	r.counters = *totals
	return true, nil
}

// markDead corrects the records of runs whose coordinators died. A record says
// that a run succeeded just before its _SUCCESS appears.
func (r *run) markDead(ctx context.Context, runs []string, outputComplete bool) error {
	for _, id := range runs {
		if id == r.job.Run || !protocol.IsRunID(id) {
			continue
		}
		record, err := protocol.Get[protocol.Record](ctx, r.Store, r.output.Record(id), "")
		if err == nil && (record.State == protocol.Running || record.State == protocol.Succeeded && !outputComplete && r.options.markSuccess) {
			record.State = protocol.Killed
			record.Failure = &protocol.Failure{Kind: failure.Interrupted, Message: "its coordinator died, and run " + r.job.Run + " took over the output"}
			_, err = protocol.Put(ctx, r.Store, r.output.Record(id), record)
		}
		if err != nil && !protocol.IsAbsent(err) {
			return err
		}
	}
	return nil
}

// pruneLogs keeps the logs of this run and of the latest others.
func (r *run) pruneLogs(ctx context.Context) error {
	runs, err := r.Store.List(ctx, r.output.Logs(), "")
	runs = slices.DeleteFunc(runs, func(run store.Object) bool {
		return !protocol.IsRunID(run.Location.Name()) || run.Location.Name() == r.job.Run
	})
	for _, run := range runs[:max(0, len(runs)-(keptRuns-1))] {
		id := run.Location.Name()
		if record, getErr := protocol.Get[protocol.Record](ctx, r.Store, r.output.Record(id), ""); getErr == nil && record.Logs.Name() == id {
			err = errors.Join(err, r.Store.RemoveAll(ctx, record.Logs))
		}
		err = errors.Join(err, r.Store.RemoveAll(ctx, run.Location))
	}
	return err
}
