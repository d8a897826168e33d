// Package history reads and shows past and running jobs, from their _logs folders alone.
package history

import (
	"context"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/store"
)

// Latest returns the record of the last run on an output.
func Latest(ctx context.Context, s store.Store, output store.Location) (*protocol.Record, error) {
	layout := protocol.Output{Location: output}
	runs, err := s.List(ctx, layout.Logs(), "")
	if err != nil {
		return nil, err
	}
	// Ids tell the time only to the second.
	var latest *protocol.Record
	for _, run := range runs {
		record, err := protocol.Get[protocol.Record](ctx, s, layout.Record(run.Location.Name()), "")
		if err != nil && !protocol.IsAbsent(err) {
			return nil, err
		}
		if err == nil && (latest == nil || record.Updated.After(latest.Updated)) {
			latest = record
		}
	}
	if latest == nil {
		return nil, failure.Usage.Errorf("%s holds no run", output)
	}
	return latest, nil
}
