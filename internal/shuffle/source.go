package shuffle

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/kubereduce/kubereduce/internal/store"
)

// MapOutput is the object of the attempt that was chosen for a map task.
type MapOutput struct {
	Task     int
	Location store.Location
	Output
}

// LostError reports map outputs that are missing or corrupt, and must be made again.
type LostError struct {
	Tasks []int
	cause error
}

func (e *LostError) Error() string {
	return fmt.Sprintf("the output of map-%d is lost: %v", e.Tasks[0], e.cause)
}

// source is an object that holds segments.
type source interface {
	open(ctx context.Context, r store.Range) (io.ReadCloser, error)
	explain(err error) error
}

type storedSource struct {
	store store.Store
	MapOutput
}

func (s *storedSource) object() store.Object { return store.Object{Location: s.Location, Size: s.Size} }

func (s *storedSource) open(ctx context.Context, r store.Range) (io.ReadCloser, error) {
	return s.store.Open(ctx, s.object(), r)
}

func (s *storedSource) explain(err error) error {
	if errors.Is(err, errCorrupt) || errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrChanged) {
		return &LostError{[]int{s.Task}, err}
	}
	return err
}

func (s *storedSource) segments(ctx context.Context, share Share) ([]segment, error) {
	if s.Size == 0 {
		return nil, nil
	}
	index, err := store.ReadAll(ctx, s.store, s.object(), s.IndexOffset, s.Size-s.IndexOffset)
	if err != nil {
		return nil, err
	}
	if checksum(s.IndexOffset, 0, index) != s.IndexChecksum {
		return nil, errCorrupt
	}
	return segmentsOf(s, index, share)
}

// scratchFile holds the runs of an extra merge pass. It has no name, so it cannot outlive the task.
type scratchFile struct{ *os.File }

func newScratchFile(dir string) (scratchFile, error) {
	file, err := os.CreateTemp(dir, "merge")
	if err != nil {
		return scratchFile{}, err
	}
	return scratchFile{file}, os.Remove(file.Name())
}

func (f scratchFile) open(_ context.Context, r store.Range) (io.ReadCloser, error) {
	return io.NopCloser(io.NewSectionReader(f, r.Offset, r.Length)), nil
}

func (f scratchFile) explain(err error) error { return fmt.Errorf("read merged runs: %w", err) }
