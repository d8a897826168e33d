package coordinator

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/store"
)

// past is what earlier coordinators left that this one carries on with.
type past struct {
	plan *protocol.Plan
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
			which = func(ticket store.Location) bool { return !protocol.IsPartTicket(ticket.Name()) }
		}
		if err := r.revokeStaged(ctx, id, which); err != nil {
			return p, err
		}
	}
	if r.publications, err = r.storedPublications(ctx); err != nil {
		return p, err
	}
	if p.finished, err = r.loadOwnSuccess(ctx); p.finished || err != nil {
		r.plans = slices.DeleteFunc(plans, func(id string) bool { return id > r.job.Run })
		return p, err
	}
	if p.plan == nil && d == nil {
		return p, failure.Outage.Errorf("the plan of run %s vanished while this coordinator was waiting for the output", r.job.Run)
	}
	if err := r.acceptOutput(ctx, d); err != nil {
		return p, err
	}
	for _, id := range plans {
		if p.plan == nil || id != p.plan.ID {
			if err := r.removePlan(ctx, id); err != nil {
				return p, err
			}
		}
	}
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

// storedPlan takes a plan whose work folder is gone for absent, since no task of it could run.
func (r *run) storedPlan(ctx context.Context, id string) (*protocol.Plan, error) {
	plan, err := protocol.Get[protocol.Plan](ctx, r.Store, r.output.Plan(id), "")
	if err == nil {
		_, err = r.Store.Stat(ctx, plan.Work.Splits())
	}
	return plan, err
}

func (r *run) planToContinue(ctx context.Context, ids []string, d *draft) (*protocol.Plan, error) {
	for _, id := range slices.Backward(ids) {
		if id != r.job.Run && (!r.job.Resume || d == nil) {
			continue
		}
		plan, err := r.storedPlan(ctx, id)
		if protocol.IsAbsent(err) {
			continue
		}
		if err != nil || id == r.job.Run {
			return plan, err
		}
		if r.fingerprint(d, plan.Key) == plan.Fingerprint {
			r.Log.Info("Resuming run " + id)
			return plan, nil
		}
		r.Log.Info(fmt.Sprintf("Run %s had another job, options, shipped files or inputs; starting afresh", id))
	}
	return nil, nil
}

func (r *run) acceptOutput(ctx context.Context, d *draft) error {
	c, err := r.inspect(ctx)
	if err != nil {
		return err
	}
	if err := cmp.Or(r.owner.check(ctx), r.judge(c)); err != nil {
		return err
	}
	if d != nil {
		if err := r.checkInputsSurvive(d.inputs, c.results); err != nil {
			return err
		}
	}
	dead := r.owner.predecessors
	for _, p := range r.publications {
		dead = append(dead, p.Run)
	}
	return r.markDead(ctx, dead, c.complete)
}

func (r *run) storedPublications(ctx context.Context) ([]publication, error) {
	files, err := r.Store.List(ctx, r.output.Publications(), "")
	if err != nil {
		return nil, err
	}
	records, err := readAll[publication](ctx, r.Store, files)
	publications := make([]publication, len(files))
	for i, record := range records {
		if record != nil {
			publications[i] = *record
		}
		publications[i].file = files[i].Location
	}
	return publications, err
}
