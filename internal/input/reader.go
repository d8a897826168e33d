package input

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/store"
)

// maxOpenAhead bounds the connections that a run of small files holds.
const maxOpenAhead = 32

// Reader reads the records of a task's splits, one split after another. On
// buckets it fetches the coming splits while the current one is read.
type Reader struct {
	Lines

	ctx    context.Context
	store  store.Store
	format Format
	memory int64

	waiting []Split
	opened  []*stream // the current split, then those being fetched
	started bool
	failed  error

	headOf store.Object
	head   []byte

	done     int64 // the length of the splits before the current one
	progress atomic.Int64
}

// NewReader reads splits within a task's memory, adding its records to count.
func NewReader(ctx context.Context, s store.Store, f Format, splits []Split, memory int64, count *int64) *Reader {
	r := &Reader{Lines: *NewLines(int(memory / 8)), ctx: ctx, store: s, format: f, memory: memory, waiting: splits}
	r.count = count
	return r
}

// NextSplit moves to the next split. What is left of the current one is read
// first, so that its records count and its errors show.
func (r *Reader) NextSplit() bool {
	if r.started && len(r.opened) > 0 {
		for _, ok := r.NextBlock(); ok; _, ok = r.NextBlock() {
		}
		if r.Err() != nil {
			return false
		}
		r.done += r.Split().Length
		r.progress.Store(r.done)
		r.opened[0].close()
		r.opened = r.opened[1:]
	}
	r.started = true
	r.openAhead()
	if len(r.opened) == 0 {
		return false
	}

	current := r.opened[0]
	current.onRead = func(n int64) { r.progress.Store(r.done + min(n, current.Length)) }
	r.Reset(current)
	r.delimiter, r.skipLength, r.dropMark = r.format.delimiter, r.format.skipLength, true
	var from int64
	from, r.end = current.owned()
	r.base, r.skipping = current.first, from > 0
	return true
}

func (r *Reader) openAhead() {
	budget := r.memory / 8
	for _, s := range r.opened {
		budget -= s.ahead
	}
	for len(r.waiting) > 0 && len(r.opened) < maxOpenAhead {
		next := r.waiting[0]
		ahead := min(next.Length+overshoot, r.memory/8)
		if len(r.opened) > 0 && (ahead > budget || next.File.Location.IsLocal()) {
			return
		}
		budget -= ahead
		r.opened = append(r.opened, r.open(next, ahead))
		r.waiting = r.waiting[1:]
	}
}

// Split returns the current split.
func (r *Reader) Split() Split { return r.opened[0].Split }

// Head returns the first n bytes of the current split's file, decoded, or all
// of a shorter file. They are valid until the split ends.
func (r *Reader) Head(n int) ([]byte, error) {
	file := r.Split().File
	if r.headOf == file && n <= len(r.head) {
		return r.head[:n], nil
	}
	// At the start of a file the bytes are on their way already.
	if r.base == 0 && r.whole == 0 && !r.skipping && n <= cap(r.buffer) {
		for len(r.buffer) < n && r.err == nil {
			r.read(cap(r.buffer))
		}
		r.headOf, r.head = file, append(r.head[:0], r.buffer[:min(n, len(r.buffer))]...)
		return r.head, r.Err()
	}
	start := r.open(Split{File: file, Length: min(int64(n), file.Size)}, 0)
	defer start.close()
	head, err := io.ReadAll(io.LimitReader(start, int64(n)))
	if err != nil {
		r.failed = err
		return nil, r.Err()
	}
	r.headOf, r.head = file, head
	return head, nil
}

// Progress returns how much of the splits' length has been read. Any goroutine may call it.
func (r *Reader) Progress() int64 { return r.progress.Load() }

// Err returns the error that ended the input early, if any.
func (r *Reader) Err() error {
	err := r.failed
	if err == nil {
		err = r.Lines.Err()
	}
	if err == nil {
		return nil
	}
	if errors.Is(err, store.ErrChanged) || errors.Is(err, store.ErrNotFound) {
		err = failure.Permanent.Errorf("an input changed or vanished during the run; run the job again: %w", err)
	}
	return fmt.Errorf("read input: %w", err)
}

// Close stops all fetching.
func (r *Reader) Close() {
	for _, s := range r.opened {
		s.close()
	}
	r.opened = nil
}
