package store

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
)

// draft is a file being written. After finish or discard it is not used again,
// except that a failed finish is followed by discard.
type draft interface {
	io.Writer
	// finish completes the file and returns what tells it from any other.
	finish() (proof string, err error)
	// discard leaves nothing behind, even if the context has ended.
	discard()
}

// fileWriter gives a draft the manners of a [Writer]: the first error sticks,
// so that a file with a hole in it is never completed, and Abort is always safe.
type fileWriter struct {
	draft draft
	call  call
	size  int64
	err   error
	ended bool
}

func (w *fileWriter) Write(p []byte) (n int, err error) {
	if w.err = cmp.Or(w.err, w.call.ctx.Err()); w.err == nil {
		n, w.err = w.draft.Write(p)
		w.size += int64(n)
	}
	return n, w.report(w.err)
}

func (w *fileWriter) Commit() error {
	_, err := w.finish()
	return err
}

func (w *fileWriter) finish() (proof string, err error) {
	if err = cmp.Or(w.err, w.call.ctx.Err()); err == nil {
		proof, err = w.draft.finish()
	}
	if err != nil {
		w.Abort()
	}
	w.ended, w.err = true, cmp.Or(err, fs.ErrClosed)
	return proof, w.report(err)
}

func (w *fileWriter) Abort() {
	if !w.ended {
		w.ended, w.err = true, cmp.Or(w.err, fs.ErrClosed)
		w.draft.discard()
	}
}

func (w *fileWriter) report(err error) error { return w.call.report(revokedIfGone(err)) }

type stageWriter struct {
	fileWriter
	ticket Location
}

func (w *stageWriter) Finish() (Staged, error) {
	proof, err := w.finish()
	if err != nil {
		return Staged{}, err
	}
	return Staged{Ticket: w.ticket, Final: w.call.at, Size: w.size, Proof: proof}, nil
}

// isGone reports whether what a request was aimed at is missing or replaced.
func isGone(err error) bool { return errors.Is(err, ErrNotFound) || errors.Is(err, ErrChanged) }

func ignoreGone(err error) error {
	if isGone(err) {
		return nil
	}
	return err
}

func revokedIfGone(err error) error {
	if isGone(err) {
		return ErrRevoked
	}
	return err
}
