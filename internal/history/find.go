package history

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/store"
)

// Index is the runs beneath a folder.
type Index struct {
	// Refs are newest first.
	Refs []Ref
	// Skipped says which folders could not be read.
	Skipped []error
}

// Find returns the runs in and beneath r.Within, without reading their records.
func (r Reader) Find(ctx context.Context) (Index, error) {
	var index Index
	for level := []store.Location{r.Within}; len(level) > 0; {
		visits := readEach(level, func(folder store.Location) visit { return r.visit(ctx, folder) })
		var next []store.Location
		for i, v := range visits {
			switch {
			case v.err == nil:
				index.Refs, next = append(index.Refs, v.runs...), append(next, v.folders...)
			case level[i] == r.Within || ctx.Err() != nil || failure.KindOf(v.err) == failure.Outage:
				return Index{}, v.err
			default:
				index.Skipped = append(index.Skipped, v.err)
			}
		}
		level = next
	}
	slices.SortFunc(index.Refs, func(a, b Ref) int {
		return cmp.Or(strings.Compare(b.Name, a.Name), strings.Compare(a.Folder.Key, b.Folder.Key))
	})
	return index, nil
}

type visit struct {
	runs    []Ref
	folders []store.Location
	err     error
}

// visit asks for _logs first, so that an output costs one request however many parts it has.
func (r Reader) visit(ctx context.Context, folder store.Location) visit {
	runs, err := r.runsOf(ctx, folder)
	if err != nil && !errors.Is(err, ErrOutside) || len(runs) > 0 && folder != r.Within {
		return visit{runs: runs, err: err}
	}
	entries, err := r.list(ctx, folder, "")
	v := visit{runs: runs, err: err}
	resolved := folder.Real()
	for _, entry := range entries {
		name := entry.Location.Name()
		// Links are left alone: what they lead to is outside, or is found under its own name.
		if entry.IsDir && mayHoldOutputs(name) && entry.Location.Real() == resolved.Join(name) {
			v.folders = append(v.folders, entry.Location)
		}
	}
	return v
}

func mayHoldOutputs(name string) bool {
	return name != "" && name[0] != '.' && name != protocol.LogsName && name != protocol.TemporaryName
}

// Path returns an output's name inside r.Within, which is "." for that folder itself.
func (r Reader) Path(output store.Location) string {
	return cmp.Or(strings.TrimPrefix(strings.TrimPrefix(output.Key, r.Within.Key), "/"), ".")
}
