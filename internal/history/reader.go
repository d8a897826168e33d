// Package history reads past and running jobs from their _logs folders alone.
package history

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/kubereduce/kubereduce/internal/counters"
	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/parallel"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/store"
)

const parallelRequests = 32

var (
	// ErrOutside is a location beyond a Reader's bounds.
	ErrOutside = errors.New("is outside the folder that is being shown")

	errNewer = errors.New("was written by a newer kubereduce")
)

// Reader reads runs, and writes nothing.
type Reader struct {
	Store store.Store
	// Within, unless it is zero, bounds all that is read, wherever links and records point.
	Within store.Location
}

// Ref says where a run's record is. That may not be where it was written, if the output has been copied.
type Ref struct {
	Folder store.Location
	Name   string
}

func (ref Ref) layout() protocol.Output { return protocol.Output{Location: ref.Folder} }

func (r Reader) check(at store.Location) error {
	if r.Within.IsZero() || at == at.Join() && r.Within.Real().Contains(at.Real()) {
		return nil
	}
	return fmt.Errorf("%s %w", at, ErrOutside)
}

func (r Reader) get(ctx context.Context, file store.Location) ([]byte, error) {
	if err := r.check(file); err != nil {
		return nil, err
	}
	return r.Store.Get(ctx, file)
}

func (r Reader) list(ctx context.Context, folder store.Location, prefix string) ([]store.Object, error) {
	if err := r.check(folder); err != nil {
		return nil, err
	}
	return r.Store.List(ctx, folder, prefix)
}

// runsOf returns the runs of one output, oldest first.
func (r Reader) runsOf(ctx context.Context, output store.Location) (refs []Ref, err error) {
	entries, err := r.list(ctx, protocol.Output{Location: output}.Logs(), "")
	for _, entry := range entries {
		if name := entry.Location.Name(); entry.IsDir && protocol.IsRunID(name) {
			refs = append(refs, Ref{output, name})
		}
	}
	return refs, err
}

// Load reads one run. It fails with store.ErrNotFound if there is none.
func (r Reader) Load(ctx context.Context, ref Ref) (Run, error) {
	run := Run{Ref: ref}
	if !protocol.IsRunID(ref.Name) {
		return run, failure.Usage.Errorf("%q is not a run's id; coordinator history lists them", ref.Name)
	}
	file := ref.layout().Record(ref.Name)
	data, err := r.get(ctx, file)
	if err != nil {
		return run, err
	}
	// Unmarshal fills what fits, so the version is known even if the other fields have changed.
	var record protocol.Record
	err = json.Unmarshal(data, &record)
	switch {
	case record.Version > protocol.Version:
		return run, failure.Usage.Errorf("%s %w: its format is %d, and this program reads %d; upgrade it", file, errNewer, record.Version, protocol.Version)
	case err != nil:
		return run, fmt.Errorf("%s %w: %w", file, protocol.ErrDamaged, err)
	case record.Version < 1:
		return run, fmt.Errorf("%s %w: it has no version", file, protocol.ErrDamaged)
	}
	run.Record = &record
	return run, nil
}

// Summaries reads runs without their attempts and options. It leaves out those that have no record yet.
func (r Reader) Summaries(ctx context.Context, refs []Ref) []Run {
	runs := r.loadAll(ctx, refs, func(run *Run) { run.Attempts, run.Conf = nil, nil })
	return slices.DeleteFunc(runs, func(run Run) bool { return errors.Is(run.Err, store.ErrNotFound) })
}

// loadAll calls trim on each run as soon as it is read.
func (r Reader) loadAll(ctx context.Context, refs []Ref, trim func(*Run)) []Run {
	return readEach(refs, func(ref Ref) Run {
		run, err := r.Load(ctx, ref)
		if run.Err = err; err == nil {
			trim(&run)
		}
		return run
	})
}

// Counters returns a run's counters, which are those so far unless it has succeeded.
func (r Reader) Counters(ctx context.Context, run Run) (counters.Set, error) {
	file := run.layout().Counters(run.Name)
	if err := r.check(file); err != nil {
		return nil, err
	}
	totals, err := protocol.Get[counters.Set](ctx, r.Store, file, "")
	if err != nil {
		return nil, err
	}
	return *totals, nil
}

// readEach reads every item, whatever becomes of the others: errors belong in the results.
func readEach[T, R any](items []T, read func(T) R) []R {
	results, _ := parallel.Map(context.Background(), parallelRequests, items, func(_ context.Context, item T) (R, error) { return read(item), nil })
	return results
}
