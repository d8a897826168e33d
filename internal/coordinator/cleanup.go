package coordinator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/parallel"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/store"
)

// cleanUp follows a publish. What it misses, the next run on the output removes.
func (r *run) cleanUp(ctx context.Context) {
	ctx = context.WithoutCancel(ctx)
	if err := errors.Join(r.removeObsolete(ctx), r.pruneLogs(ctx)); err != nil {
		r.Log.Warn(fmt.Sprintf("The output is complete, but cleaning up failed: %v", err))
	}
}

func (r *run) removeObsolete(ctx context.Context) error {
	unlock, err := r.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	// A successor with -resume may be working from the same plan.
	if err := r.owner.check(ctx); err != nil {
		return err
	}
	var records []store.Object
	for _, p := range r.publications {
		records = append(records, store.Object{Location: p.file})
	}
	if err := r.Store.Delete(ctx, records...); err != nil {
		return err
	}
	for _, id := range r.plans {
		err = errors.Join(err, r.removePlan(ctx, id))
	}
	return err
}

// fail tidies up after err, and returns the cause of the run's end.
func (r *run) fail(ctx context.Context, err error) error {
	closing, cancel := closingContext(ctx)
	defer cancel()
	tidyErr := r.owner.check(closing)
	cause, state := cmp.Or(r.whyStopped(ctx), err), protocol.Failed
	if ctx.Err() != nil {
		state = protocol.Killed
	}
	if r.tasks != nil {
		r.counters = r.tasks.counters()
	}
	// A successor can finish a publish that an outage has cut short.
	publishInterrupted := r.job.Replaceable && len(r.publications) > 0 && failure.KindOf(cause) == failure.Outage

	switch {
	case errors.Is(tidyErr, errTakenOver):
		tidyErr = r.withdraw(closing)
	case tidyErr != nil || r.handsOver(ctx) || publishInterrupted:
	case r.plan == nil:
		tidyErr = r.removeOrphans(closing, r.job.Run)
	default:
		// The maps stay, for -resume and replay.
		tidyErr = errors.Join(r.revokeStaged(closing, r.plan.ID, everyTicket), r.Store.AbortUploads(closing, r.plan.Work.Location),
			r.storeRecord(closing, state, cause), r.pruneLogs(closing))
	}
	if tidyErr != nil {
		r.Log.Warn(fmt.Sprintf("Could not tidy up after the failure: %v", tidyErr))
	}
	return cause
}

// withdraw takes back what this coordinator wrote after it was taken over, and leaves alone all that may be a successor's.
func (r *run) withdraw(ctx context.Context) error {
	switch {
	case r.plan == nil && r.job.Replaceable:
		return nil
	case r.plan == nil:
		return r.removeOrphans(ctx, r.job.Run)
	case r.job.Replaceable:
		return r.removeOrphans(ctx, r.plan.ID)
	}
	return errors.Join(r.storeRecord(ctx, protocol.Killed, errTakenOver), r.removeOrphans(ctx, r.plan.ID))
}

func everyTicket(store.Location) bool { return true }

// revokeStaged makes sure that those of a plan's staged files that which picks are never published.
func (r *run) revokeStaged(ctx context.Context, plan string, which func(ticket store.Location) bool) error {
	tickets, err := r.Store.List(ctx, r.output.Tickets(plan), "")
	if tickets = slices.DeleteFunc(tickets, func(ticket store.Object) bool { return !which(ticket.Location) }); len(tickets) == 0 {
		return err
	}
	if err := r.owner.check(ctx); err != nil {
		return err
	}
	return r.revoke(ctx, tickets)
}

func (r *run) revoke(ctx context.Context, tickets []store.Object) error {
	return parallel.Each(ctx, parallel.Requests, tickets, func(ctx context.Context, ticket store.Object) error {
		return r.Store.Revoke(ctx, ticket.Location)
	})
}

// removePlan deletes the plan first, which tells any attempt that is still running to stop.
func (r *run) removePlan(ctx context.Context, id string) error {
	if err := r.Store.Delete(ctx, store.Object{Location: r.output.Plan(id)}); err != nil {
		return err
	}
	return r.removeFolders(ctx, id)
}

// removeOrphans removes a plan's folders if the plan itself is not there.
func (r *run) removeOrphans(ctx context.Context, id string) error {
	if _, err := r.Store.Stat(ctx, r.output.Plan(id)); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return r.removeFolders(ctx, id)
}

func (r *run) removeFolders(ctx context.Context, plan string) error {
	tickets, err := r.Store.List(ctx, r.output.Tickets(plan), "")
	if err := cmp.Or(err, r.revoke(ctx, tickets)); err != nil {
		return err
	}
	work, err := protocol.Get[protocol.Work](ctx, r.Store, r.output.WorkPointer(plan), "")
	if err == nil && work.Name() == plan {
		// A work folder that is out of reach for good must not block the output for good.
		if err = r.Store.RemoveAll(ctx, work.Location); failure.KindOf(err) == failure.Usage {
			r.Log.Warn(fmt.Sprintf("Could not remove the work of run %s: %v", plan, err))
			err = nil
		}
	}
	if err != nil && !protocol.IsAbsent(err) {
		return err
	}
	return r.Store.RemoveAll(ctx, r.output.PlanDir(plan))
}
