package overlap

import (
	"io"
	"sync/atomic"
)

// Writer writes one buffer while its caller fills another, with no copying.
type Writer struct {
	sink  io.Writer
	spare []byte
	done  chan error // has a value coming while spare is being written
	err   error
}

// NoSpareCore makes Writers write in their callers' goroutines. When other
// processes keep every core busy, a hand-over only costs time.
var NoSpareCore atomic.Bool

// NewWriter returns a Writer to sink.
func NewWriter(sink io.Writer) *Writer { return &Writer{sink: sink} }

// Swap starts writing full and returns an empty buffer to fill next. The error
// is that of an earlier write; nothing is written after one.
func (w *Writer) Swap(full []byte) ([]byte, error) {
	if err := w.Wait(); err != nil {
		return full[:0], err
	}
	if NoSpareCore.Load() {
		_, w.err = w.sink.Write(full)
		return full[:0], w.err
	}
	done := make(chan error, 1)
	go func() {
		_, err := w.sink.Write(full)
		done <- err
	}()
	empty := w.spare[:0]
	w.spare, w.done = full, done
	return empty, nil
}

// Wait returns once all that was swapped in has been written.
func (w *Writer) Wait() error {
	if w.done != nil {
		w.err, w.done = <-w.done, nil
	}
	return w.err
}
