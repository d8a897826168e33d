package coordinator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/store"
)

const parallelRequests = 16

// past is what earlier coordinators left that this one carries on with.
type past struct {
	plan *protocol.Plan
	// publications are the publish records of that plan.
	publications []publication
	// finished says that a predecessor completed this very run.
	finished bool
}

// takeOver makes sure that no earlier coordinator can change the output any
// more, and only then looks at it. The order of its steps matters: with its key
// gone, a dead owner that wakes can only be in the middle of publishing, and
// then its record is there to be read.
func (r *run) takeOver(ctx context.Context, d *draft) (p past, err error) {
	unlock, err := r.lock(ctx)
	if err != nil {
		return p, err
	}
	defer unlock()

	plans, err := r.storedPlans(ctx)
	if err != nil {
		return p, err
	}
	if p.plan, err = r.planToContinue(ctx, plans, d); err != nil {
		return p, err
	}
	for _, id := range plans {
		which := everyTicket
		if p.plan != nil && id == p.plan.ID {
			which = protocol.IsSuccessTicket
		}
		if err := r.revokeStaged(ctx, id, which); err != nil {
			return p, err
		}
	}
	publications, err := r.storedPublications(ctx)
	if err != nil {
		return p, err
	}
	if p.finished, err = r.loadOwnSuccess(ctx); p.finished || err != nil {
		r.plan = p.plan
		return p, err
	}
	if p.plan == nil && d == nil {
		return p, failure.Outage.Errorf("the plan of run %s vanished while this coordinator was waiting for the output", r.job.Run)
	}
	if err := r.acceptOutput(ctx, d, publications); err != nil {
		return p, err
	}
	for _, id := range plans {
		if p.plan == nil || id != p.plan.ID {
			if err := r.removePlan(ctx, id); err != nil {
				return p, err
			}
		}
	}
	p.publications = slices.DeleteFunc(publications, func(other publication) bool { return p.plan == nil || other.Plan != p.plan.ID })
	return p, nil
}

// lock shuts out a coordinator that is frozen in the middle of publishing to local files.
func (r *run) lock(ctx context.Context) (unlock func(), err error) {
	waiting, cancel := context.WithTimeout(ctx, r.Patience)
	defer cancel()
	unlock, err = r.Store.Lock(waiting, r.job.Output)
	if err != nil && ctx.Err() == nil && waiting.Err() != nil {
		err = failure.Outage.Errorf("output %s is locked by a coordinator that stopped while publishing; wake it, or kill it", r.job.Output)
	}
	return unlock, err
}

func (r *run) storedPlans(ctx context.Context) (ids []string, err error) {
	entries, err := r.Store.List(ctx, r.output.Temporary(), "")
	for _, entry := range entries {
		if name := entry.Location.Name(); protocol.IsRunID(name) {
			ids = append(ids, name)
		}
	}
	return ids, err
}

func (r *run) planToContinue(ctx context.Context, ids []string, d *draft) (*protocol.Plan, error) {
	for _, id := range slices.Backward(ids) {
		if id != r.job.Run && (!r.job.Resume || d == nil) {
			continue
		}
		plan, err := protocol.Get[protocol.Plan](ctx, r.Store, r.output.Plan(id), "")
		if protocol.IsAbsent(err) {
			continue
		}
		if err != nil || id == r.job.Run {
			return plan, err
		}
		if fingerprint, err := r.fingerprint(d, plan.Key); err != nil || fingerprint == plan.Fingerprint {
			r.Log.Info("Resuming run " + id)
			return plan, err
		}
		r.Log.Info(fmt.Sprintf("Run %s had another job, options, shipped files or inputs; starting afresh", id))
	}
	return nil, nil
}

func (r *run) acceptOutput(ctx context.Context, d *draft, publications []publication) error {
	c, err := r.inspect(ctx)
	if err != nil {
		return err
	}
	if err := r.judge(c, publications); err != nil {
		return err
	}
	if r.old = c.results; d != nil {
		if err := r.checkInputsSurvive(d.inputs); err != nil {
			return err
		}
	}
	dead := r.owner.predecessors
	for _, p := range publications {
		dead = append(dead, p.Run)
	}
	return r.markDead(ctx, dead, c.complete)
}

func everyTicket(string) bool { return true }

// revokeStaged makes sure that a plan's staged files, or those that which picks by name, are never published.
func (r *run) revokeStaged(ctx context.Context, plan string, which func(name string) bool) error {
	tickets, err := r.Store.List(ctx, r.output.Tickets(plan), "")
	if err != nil {
		return err
	}
	tickets = slices.DeleteFunc(tickets, func(ticket store.Object) bool { return !which(ticket.Location.Name()) })
	return inParallel(ctx, tickets, func(ctx context.Context, _ int, ticket store.Object) error {
		return r.Store.Revoke(ctx, ticket.Location)
	})
}

// removePlan deletes the plan first, which tells any attempt that is still running to stop.
func (r *run) removePlan(ctx context.Context, id string) error {
	if err := r.Store.Delete(ctx, store.Object{Location: r.output.Plan(id)}); err != nil {
		return err
	}
	if err := r.revokeStaged(ctx, id, everyTicket); err != nil {
		return err
	}
	work, err := protocol.Get[protocol.Work](ctx, r.Store, r.output.WorkPointer(id), "")
	if err == nil && work.Name() == id {
		err = r.Store.RemoveAll(ctx, work.Location)
	}
	if err != nil && !protocol.IsAbsent(err) {
		return err
	}
	return r.Store.RemoveAll(ctx, r.output.PlanDir(id))
}

func (r *run) storedPublications(ctx context.Context) ([]publication, error) {
	files, err := r.Store.List(ctx, r.output.Publications(), "")
	if err != nil {
		return nil, err
	}
	var publications []publication
	for _, file := range files {
		r.publicationFiles = append(r.publicationFiles, store.Object{Location: file.Location})
		if strings.HasPrefix(file.Location.Name(), ".") {
			continue // never completed
		}
		p, err := protocol.Get[publication](ctx, r.Store, file.Location, "")
		if err == nil {
			publications = append(publications, *p)
		} else if !protocol.IsAbsent(err) {
			return nil, err
		}
	}
	return publications, nil
}

// cleanUp follows a publish. What it misses, the next run on the output removes.
func (r *run) cleanUp(ctx context.Context) {
	ctx = context.WithoutCancel(ctx)
	err := r.Store.Delete(ctx, r.publicationFiles...)
	if err == nil && r.plan != nil {
		err = r.removePlan(ctx, r.plan.ID)
	}
	if err := errors.Join(err, r.pruneLogs(ctx)); err != nil {
		r.Log.Warn(fmt.Sprintf("The output is complete, but cleaning up failed: %v", err))
	}
}

func inParallel[T any](ctx context.Context, items []T, do func(context.Context, int, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRequests)
	for i, item := range items {
		group.Go(func() error { return do(ctx, i, item) })
	}
	return group.Wait()
}
