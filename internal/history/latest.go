package history

import (
	"context"
	"errors"
	"slices"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/store"
)

// Latest returns the record of the last run on an output.
func Latest(ctx context.Context, s store.Store, output store.Location) (*protocol.Record, error) {
	run, err := Reader{Store: s}.Latest(ctx, output)
	return run.Record, err
}

// Latest returns the last run on an output.
func (r Reader) Latest(ctx context.Context, output store.Location) (Run, error) {
	refs, err := r.runsOf(ctx, output)
	if err != nil {
		return Run{}, err
	}
	// Ids tell the time only to the second, and a pod may start long after its id was made.
	var latest Run
	for _, run := range slices.Backward(r.loadAll(ctx, refs, func(*Run) {})) {
		switch {
		case errors.Is(run.Err, store.ErrNotFound):
		// An unreadable run must not let an earlier success pass for the latest.
		case run.Err != nil && (latest.Record == nil || !errors.Is(run.Err, protocol.ErrDamaged) && !errors.Is(run.Err, errNewer)):
			return Run{}, run.Err
		case run.Err == nil && (latest.Record == nil || run.Updated.After(latest.Updated)):
			latest = run
		}
	}
	if latest.Record == nil {
		return latest, failure.Usage.Errorf("%s holds no run; name a job's output folder", output)
	}
	return latest, nil
}
