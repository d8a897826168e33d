package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/kubereduce/kubereduce/internal/input"
	"github.com/kubereduce/kubereduce/internal/store"
)

// preview logs the first lines of the output. The job has succeeded whether or not that works.
func (r *jobRun) preview(ctx context.Context, limit int) {
	r.out.EndProgress()
	lines, err := firstLines(ctx, r.store, r.job.Output, limit)
	if err != nil {
		r.out.Warn(fmt.Sprintf("Could not read the output back: %v", err))
		return
	}
	r.out.Info("The output begins:\n" + strings.Join(lines, "\n"))
}

func firstLines(ctx context.Context, s store.Store, folder store.Location, limit int) (lines []string, err error) {
	const memory = 16 << 20
	files, err := s.List(ctx, folder, "part-")
	if err != nil {
		return nil, err
	}
	format, err := input.FormatOf(nil, true)
	if err != nil {
		return nil, err
	}
	reader := input.NewReader(ctx, s, format, input.Whole(files), memory, new(int64))
	defer reader.Close()
	for len(lines) < limit && reader.NextSplit() {
		for line, ok := reader.Next(); ok && len(lines) < limit; line, ok = reader.Next() {
			lines = append(lines, fmt.Sprintf("%.500s", line))
		}
	}
	return lines, reader.Err()
}
