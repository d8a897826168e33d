package shuffle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"sync/atomic"

	"github.com/kubereduce/kubereduce/internal/offheap"
	"github.com/kubereduce/kubereduce/internal/overlap"
	"github.com/kubereduce/kubereduce/internal/parallel"
	"github.com/kubereduce/kubereduce/internal/store"
)

const (
	// maxFanIn bounds the files and connections that are open at once.
	maxFanIn        = 400
	parallelFetches = 32
)

// MergeOptions configure a Merge.
type MergeOptions struct {
	Store  store.Store
	Share  Share
	Memory int64
	// Scratch is a local folder for the runs of extra passes.
	Scratch string
	// Group returns the length of a key's grouping prefix. Nil groups by the whole key.
	Group func(key []byte) int
	// Fail is told of an error that ends the records early.
	Fail func(error)
	// The counters to raise.
	Records, Groups, Spilled *int64
}

// Merge brings together a reducer's share of all map outputs.
type Merge struct {
	options  MergeOptions
	segments []segment
	size     int64
	read     atomic.Int64

	buffers   []byte
	free      func()
	bodies    []io.Closer
	scratches []scratchFile
}

// NewMerge finds the share in each map's output. The Merge must be closed.
func NewMerge(ctx context.Context, maps []MapOutput, options MergeOptions) (*Merge, error) {
	found := make([][]segment, len(maps))
	errs := make([]error, len(maps))
	err := parallel.Times(ctx, parallelFetches, len(maps), func(ctx context.Context, i int) error {
		from := &storedSource{options.Store, maps[i]}
		found[i], errs[i] = from.segments(ctx, options.Share)
		// Go on past a lost output, so that all of them can be made again at once.
		if _, lost := errors.AsType[*LostError](from.explain(errs[i])); lost {
			return nil
		}
		return errs[i]
	})
	if err != nil {
		return nil, err
	}
	var lost LostError
	for i, err := range errs {
		if err != nil {
			lost = LostError{append(lost.Tasks, maps[i].Task), cmp.Or(lost.cause, err)}
		}
	}
	if lost.cause != nil {
		return nil, &lost
	}

	m := &Merge{options: options, segments: slices.Concat(found...), free: func() {}}
	for _, s := range m.segments {
		m.size += s.length
	}
	return m, nil
}

// Size returns the stored bytes that will be fetched.
func (m *Merge) Size() int64 { return m.size }

// Progress returns how much of Size has been merged. Any goroutine may call it.
func (m *Merge) Progress() int64 { return m.read.Load() }

// Records returns the merged records, after any extra passes that the memory calls for.
func (m *Merge) Records(ctx context.Context) (*Records, error) {
	for m.fitting(m.segments) < len(m.segments) {
		if err := m.mergePass(ctx); err != nil {
			return nil, err
		}
	}
	tree, err := m.open(ctx, m.segments, m.options.Fail)
	return &Records{source: tree, groupLength: m.options.Group, count: m.options.Records, groups: m.options.Groups}, err
}

// fitting returns how many of the first segments can be merged at once. Two always can.
func (m *Merge) fitting(segments []segment) int {
	left := m.options.Memory * 3 / 8
	for i, s := range segments {
		left -= int64(s.stored + s.decoded)
		if s.stored > 2*blockSize(m.options.Memory) {
			left -= int64(s.stored) // a huge record may be all key, which is copied
		}
		if i == maxFanIn || i >= 2 && left < 0 {
			return i
		}
	}
	return len(segments)
}

// mergePass merges neighbours, which keeps equal keys in order, until the rest fit.
func (m *Merge) mergePass(ctx context.Context) error {
	file, err := newScratchFile(m.options.Scratch)
	if err != nil {
		return err
	}
	m.scratches = append(m.scratches, file)

	var merged []segment
	runs := newRunWriter(overlap.NewWriter(file, false), m.options.Memory, true, func(e indexEntry) { merged[len(merged)-1].extend(e) })
	defer func() { _ = runs.sink.Wait() }() // finish reports it
	rest := m.segments
	for len(rest) > 1 {
		if all := len(merged) + len(rest); all <= maxFanIn && m.fitting(slices.Concat(merged, rest)) == all {
			break
		}
		n := m.fitting(rest)
		merged = append(merged, segment{source: file, offset: runs.size(), checkFrom: math.MaxInt64})
		if err := m.mergeInto(ctx, runs, rest[:n]); err != nil {
			return err
		}
		rest = rest[n:]
	}
	m.segments = append(slices.DeleteFunc(merged, func(s segment) bool { return s.length == 0 }), rest...)
	if err := runs.finish(nil); err != nil {
		return fmt.Errorf("write merged runs: %w", err)
	}
	return nil
}

func (m *Merge) mergeInto(ctx context.Context, runs *runWriter, segments []segment) error {
	var failed error
	tree, err := m.open(ctx, segments, func(err error) { failed = err })
	if err != nil {
		return err
	}
	records := Records{source: tree, count: m.options.Spilled, groups: new(int64)}
	runs.startSegment(0)
	var previous []byte
	for runs.err == nil && records.Next() {
		shared := commonPrefix(previous, records.Key)
		runs.add(records.Key, records.Value, shared)
		previous = append(previous[:shared], records.Key[shared:]...)
	}
	runs.closeBlock()
	return failed
}

// open starts reading segments, in place of those opened before.
func (m *Merge) open(ctx context.Context, segments []segment, fail func(error)) (*loserTree, error) {
	m.release()
	size := 0
	for _, s := range segments {
		size += s.stored + s.decoded
	}
	m.buffers, m.free = offheap.Make[byte](size)
	carve := func(n int) (buffer []byte) {
		buffer, m.buffers = m.buffers[:n:n], m.buffers[n:]
		return buffer
	}

	cursors := make([]cursor, len(segments))
	for i, s := range segments {
		ahead := m.options.Memory / 8 / int64(len(segments))
		body, err := s.source.open(ctx, store.Range{Offset: s.offset, Length: s.length, Ahead: ahead})
		if err != nil {
			return nil, s.source.explain(err)
		}
		m.bodies = append(m.bodies, body)
		cursors[i] = cursor{
			segment: s, share: &m.options.Share, body: body, progress: &m.read,
			key:          make([]byte, 0, 64), // with room to load whole words
			storedBuffer: carve(s.stored), decodedBuffer: carve(s.decoded),
		}
		if _, again := s.source.(scratchFile); again {
			cursors[i].progress = new(atomic.Int64)
		}
	}

	err := parallel.Times(ctx, parallelFetches, len(cursors), func(_ context.Context, i int) error {
		if !cursors[i].start() {
			cursors[i].body = nil
		}
		return cursors[i].err
	})
	if err != nil {
		return nil, err
	}
	return newLoserTree(slices.DeleteFunc(cursors, func(c cursor) bool { return c.body == nil }), fail), nil
}

func (m *Merge) release() {
	for _, body := range m.bodies {
		_ = body.Close()
	}
	m.free()
	m.bodies, m.free = nil, func() {}
}

// Close frees all that the Merge holds.
func (m *Merge) Close() {
	m.release()
	for _, file := range m.scratches {
		_ = file.Close()
	}
}
