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

// publication is a publish record. It tells the parts of an unfinished run from anybody else's.
type publication struct {
	Run   string           `json:"run"`
	Parts []store.Location `json:"parts"`
	file  store.Location
}

// publish makes parts the output. It is short, so a signal does not cut it off.
func (r *run) publish(ctx context.Context, parts []store.Staged) error {
	unlock, err := r.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	ctx = context.WithoutCancel(ctx)

	marker, surplus, err := r.settle(ctx, parts)
	if err != nil {
		return err
	}
	success, err := r.declare(ctx, parts)
	if err != nil {
		return err
	}
	if err := r.deleteOld(ctx, marker); err != nil {
		return err
	}
	if err := parallel.Each(ctx, parallel.Requests, parts, r.Store.Publish); err != nil {
		return fmt.Errorf("publish: %w", err)
	}
	if err := r.deleteOld(ctx, surplus); err != nil {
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

// settle leaves an earlier coordinator of the plan nothing to publish but these
// very parts. It then returns the old _SUCCESS, if any, and the old files that no part replaces.
func (r *run) settle(ctx context.Context, parts []store.Staged) (marker, surplus []store.Object, err error) {
	ours := map[store.Location]bool{}
	for _, part := range parts {
		ours[part.Ticket], ours[part.Final] = true, true
	}
	if err := r.revokeStaged(ctx, r.plan.ID, func(ticket store.Location) bool { return !ours[ticket] }); err != nil {
		return nil, nil, err
	}
	entries, err := r.Store.List(ctx, r.job.Output, "")
	old := slices.DeleteFunc(entries, func(entry store.Object) bool { return !isResult(entry) })
	if err := cmp.Or(err, r.judge(contents{results: old})); err != nil {
		return nil, nil, err
	}
	// Some servers date a file differently in a listing, and would then take it for another.
	old, err = r.existing(ctx, slices.DeleteFunc(old, func(file store.Object) bool { return ours[file.Location] }))
	for _, file := range old {
		if file.Location == r.output.Success() {
			marker = append(marker, file)
		} else {
			surplus = append(surplus, file)
		}
	}
	return marker, surplus, err
}

// existing returns the present versions of those files that are there.
func (r *run) existing(ctx context.Context, files []store.Object) ([]store.Object, error) {
	found, err := parallel.Map(ctx, parallel.Requests, files, func(ctx context.Context, file store.Object) (store.Object, error) {
		found, err := r.Store.Stat(ctx, file.Location)
		if errors.Is(err, store.ErrNotFound) {
			err = nil
		}
		return found, err
	})
	return slices.DeleteFunc(found, func(file store.Object) bool { return file.Location.IsZero() }), err
}

// deleteOld spares a file that has been replaced, which may be a successor's. The publish then cannot go on.
func (r *run) deleteOld(ctx context.Context, files []store.Object) error {
	if err := r.Store.Delete(ctx, files...); err != nil {
		return err
	}
	spared, err := r.existing(ctx, files)
	if len(spared) > 0 {
		return failure.Permanent.Errorf("something else wrote %s while this run was publishing", spared[0].Location)
	}
	return err
}

// declare stores the publish record and stages _SUCCESS, and only then checks
// that this is still the owner. A successor that comes later finds both.
func (r *run) declare(ctx context.Context, parts []store.Staged) (success store.Staged, err error) {
	record := publication{Run: r.job.Run, file: r.output.Publications().Join(protocol.NewID())}
	for _, part := range parts {
		record.Parts = append(record.Parts, part.Final)
	}
	r.publications = append(r.publications, record)
	switch _, err = protocol.Put(ctx, r.Store, record.file, record); {
	case err != nil:
	case r.options.markSuccess:
		success, err = r.owner.stage(ctx, r.plan.ID, r.output.Success(), nil)
	default:
		err = r.owner.check(ctx)
	}
	if err != nil {
		// Nothing was published under this record, and a successor that has finished would never see it.
		_ = r.Store.Delete(ctx, store.Object{Location: record.file})
	}
	return success, err
}
