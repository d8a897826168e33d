package overlap

import (
	"io"
)

// Writer writes one buffer while its caller fills another, with no copying.
type Writer struct {
	sink    io.Writer
	crowded bool
	spare   []byte
	done    chan error // has a value coming while spare is being written
	err     error
}

// NewWriter returns a Writer to sink. If the machine is crowded, a hand-over
// would only cost time, so it writes in its caller's goroutine.
func NewWriter(sink io.Writer, crowded bool) *Writer { return &Writer{sink: sink, crowded: crowded} }

// Swap starts writing full and returns an empty buffer to fill next. The error
// is that of an earlier write; nothing is written after one.
func (w *Writer) Swap(full []byte) ([]byte, error) {
	if err := w.Wait(); err != nil {
		return full[:0], err
	}
	if w.crowded {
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
