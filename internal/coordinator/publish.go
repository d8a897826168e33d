package coordinator

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kubereduce/kubereduce/internal/counters"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/store"
)

// publication is a publish record: the parts that an owner has chosen. It lets
// a successor finish the publish, and tells the parts of an unfinished run from anybody else's.
type publication struct {
	Run      string         `json:"run"`
	Plan     string         `json:"plan"`
	Parts    []store.Staged `json:"parts"`
	Counters counters.Set   `json:"counters"`
}

// publish makes parts the output. It is short, so a signal does not cut it off.
func (r *run) publish(ctx context.Context, parts []store.Staged) error {
	unlock, err := r.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	ctx = context.WithoutCancel(ctx)

	success, err := r.declare(ctx, parts)
	if err != nil {
		return err
	}
	kept := map[store.Location]bool{}
	for _, part := range parts {
		kept[part.Final] = true
	}
	isMarker := func(file store.Object) bool { return file.Location == r.output.Success() }
	if i := slices.IndexFunc(r.old, isMarker); i >= 0 {
		if err := r.Store.Delete(ctx, r.old[i]); err != nil {
			return err
		}
	}
	if err := inParallel(ctx, parts, func(ctx context.Context, _ int, part store.Staged) error { return r.Store.Publish(ctx, part) }); err != nil {
		return fmt.Errorf("publish: %w", err)
	}
	surplus := slices.DeleteFunc(slices.Clone(r.old), func(file store.Object) bool { return kept[file.Location] || isMarker(file) })
	if err := r.Store.Delete(ctx, surplus...); err != nil {
		return err
	}
	if err := r.storeRecord(ctx, protocol.Succeeded, nil); err != nil || !r.options.markSuccess {
		return err
	}
	if r.Store.Publish(ctx, success) == nil {
		return nil
	}
	// If only the reply was lost, the run must not be called failed.
	return r.Store.Publish(ctx, success)
}

// declare stages _SUCCESS and stores the publish record, and only then checks
// that this is still the owner. A successor that comes later finds both.
func (r *run) declare(ctx context.Context, parts []store.Staged) (success store.Staged, err error) {
	if r.options.markSuccess {
		ticket := r.output.Tickets(r.plan.ID).Join(protocol.TicketName(r.owner.id, protocol.SuccessName))
		w, err := r.Store.Stage(ctx, r.output.Success(), ticket, 0)
		if err != nil {
			return success, err
		}
		if success, err = w.Finish(); err != nil {
			w.Abort()
			return success, err
		}
	}
	record := store.Object{Location: r.output.Publications().Join(r.owner.id)}
	r.publicationFiles = append(r.publicationFiles, record)
	if _, err := protocol.Put(ctx, r.Store, record.Location, publication{r.job.Run, r.plan.ID, parts, r.counters}); err != nil {
		return success, err
	}
	if err = r.owner.check(ctx); errors.Is(err, errTakenOver) {
		// These are this owner's alone, and a successor that has finished would never see them.
		_ = r.Store.Delete(ctx, record)
		if r.options.markSuccess {
			_ = r.Store.Revoke(ctx, success.Ticket)
			_ = r.Store.Prune(ctx, success.Ticket.Dir())
			_ = r.Store.Prune(ctx, r.output.PlanDir(r.plan.ID))
		}
	}
	return success, err
}

// publishAgain finishes a predecessor's publish. It fails with store.ErrRevoked if that cannot be done.
func (r *run) publishAgain(ctx context.Context, publications []publication) error {
	first := publications[0]
	if slices.ContainsFunc(publications, func(p publication) bool { return !slices.Equal(p.Parts, first.Parts) }) {
		return store.ErrRevoked
	}
	if r.counters = first.Counters; r.job.Require != nil {
		if err := r.job.Require(r.counters); err != nil {
			return err
		}
	}
	return r.publish(ctx, first.Parts)
}
