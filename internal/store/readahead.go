package store

import (
	"context"
	"io"
	"sync"
)

const (
	// A request waits about as long for its first byte as for 2 MiB, so many
	// modest chunks in flight beat a few large ones.
	chunksInFlight = 16
	smallestChunk  = 1 << 20
	usualChunk     = 3 << 20
	largestChunk   = 8 << 20
)

func (b *bucket) open(ctx context.Context, object Object, r Range) io.ReadCloser {
	src := &source{bucket: b, file: object.Location, size: object.Size, version: object.Version}
	// The kernel reads ahead in local files.
	if r.Ahead <= 0 || r.Length == 0 || b.root.IsLocal() {
		return src.stream(ctx, r.Offset, r.Length)
	}

	a := &readAhead{source: src, next: r.Offset, end: r.Offset + r.Length}
	a.ctx, a.cancel = context.WithCancel(ctx)
	if r.Ahead < 2*smallestChunk {
		a.rest = src.stream(a.ctx, r.Offset, r.Length)
		a.next = a.end
		a.fill(make([]byte, min(r.Ahead, r.Length)), io.NopCloser(a.rest))
		return a
	}
	// Requests are billed, so chunks are no smaller than it takes to have two.
	size := min(max(r.Ahead/chunksInFlight, min(r.Ahead/2, usualChunk)), largestChunk)
	for a.next < a.end && min(a.next+size, a.end)-r.Offset <= r.Ahead {
		a.fetchNext(make([]byte, min(size, a.end-a.next)))
	}
	return a
}

// readAhead fetches chunks in parallel and reads them in order. The buffer of
// one that has been read goes to the next. With too little memory for that, it
// fetches a single chunk and leaves the rest on the same connection.
type readAhead struct {
	ctx      context.Context
	cancel   context.CancelFunc
	fetchers sync.WaitGroup

	source    *source
	next, end int64 // what nobody has asked for yet
	chunks    []*chunk
	rest      *stream
}

type chunk struct {
	filled chan struct{}
	data   []byte
	read   int
	err    error
}

func (a *readAhead) fetchNext(buffer []byte) {
	length := min(int64(len(buffer)), a.end-a.next)
	a.fill(buffer[:length], a.source.stream(a.ctx, a.next, length))
	a.next += length
}

func (a *readAhead) fill(buffer []byte, from io.ReadCloser) {
	c := &chunk{filled: make(chan struct{}), data: buffer}
	a.chunks = append(a.chunks, c)
	a.fetchers.Go(func() {
		defer close(c.filled)
		defer from.Close()
		_, c.err = io.ReadFull(from, buffer)
	})
}

func (a *readAhead) Read(p []byte) (int, error) {
	if err := a.ctx.Err(); err != nil {
		return 0, err
	}
	if len(a.chunks) == 0 {
		if a.rest != nil {
			return a.rest.Read(p)
		}
		return 0, io.EOF
	}

	c := a.chunks[0]
	if <-c.filled; c.err != nil {
		return 0, c.err
	}
	n := copy(p, c.data[c.read:])
	if c.read += n; c.read == len(c.data) {
		a.chunks[0], a.chunks = nil, a.chunks[1:]
		if a.next < a.end {
			a.fetchNext(c.data)
		}
	}
	return n, nil
}

func (a *readAhead) Close() error {
	a.cancel()
	a.fetchers.Wait()
	a.chunks = nil
	if a.rest != nil {
		return a.rest.Close()
	}
	return nil
}
