// Package overlap moves reading or writing to a goroutine of its own, so that
// it goes on while the caller works.
package overlap

import "io"

const readBuffers = 3

type reader struct {
	filled chan []byte
	empty  chan []byte
	stop   chan struct{}
	err    error // set before filled is closed

	buffer, unread []byte
}

// Reader reads ahead of its caller in pieces of the given size. Close waits for
// the last read of source, and leaves it open.
func Reader(source io.Reader, size int) io.ReadCloser {
	r := &reader{
		filled: make(chan []byte, readBuffers),
		empty:  make(chan []byte, readBuffers),
		stop:   make(chan struct{}),
	}
	for range readBuffers {
		r.empty <- make([]byte, size)
	}
	go r.fill(source)
	return r
}

func (r *reader) fill(source io.Reader) {
	defer close(r.filled)
	for r.err == nil {
		select {
		case <-r.stop:
			r.err = io.ErrClosedPipe
		case buffer := <-r.empty:
			// Not io.ReadFull, whose ErrUnexpectedEOF would hide a truncated source's.
			size := 0
			for size < len(buffer) && r.err == nil {
				var n int
				n, r.err = source.Read(buffer[size:])
				size += n
			}
			r.filled <- buffer[:size]
		}
	}
}

func (r *reader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if r.buffer != nil {
			r.empty <- r.buffer
		}
		var ok bool
		if r.buffer, ok = <-r.filled; !ok {
			return 0, r.err
		}
		r.unread = r.buffer
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *reader) Close() error {
	close(r.stop)
	for range r.filled {
	}
	return nil
}
