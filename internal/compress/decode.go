package compress

import (
	"bufio"
	"errors"
	"io"
	"sync/atomic"

	"github.com/klauspost/compress/zstd"

	"github.com/kubereduce/kubereduce/internal/failure"
)

// Decode reads a compressed file. An error from stored comes back as it is; a
// truncated or corrupt file, an empty one too, is a Permanent failure.
func (c *Codec) Decode(stored io.Reader, memory int64) (io.ReadCloser, error) {
	d := &decoder{source: &watchedReader{Reader: stored}, extension: c.Extension}
	buffered := bufio.NewReaderSize(d.source, 64<<10)
	_, err := buffered.Peek(1)
	if err == nil {
		d.ReadCloser, err = c.newReader(buffered, memory)
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return nil, d.explain(err)
	}
	return d, nil
}

type decoder struct {
	io.ReadCloser
	source    *watchedReader
	extension string
}

func (d *decoder) Read(p []byte) (int, error) {
	n, err := d.ReadCloser.Read(p)
	if err != nil {
		err = d.explain(err)
	}
	return n, err
}

func (d *decoder) explain(err error) error {
	if cause := d.source.failed.Load(); cause != nil {
		return *cause
	}
	if err == io.EOF {
		return err
	}
	if errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		return failure.Permanent.Errorf("the .zst data asks for a window above the limit of %d MiB; compress it again with --long=29 or less", zstd.MaxWindowSize>>20)
	}
	return failure.Permanent.Errorf("truncated or corrupt %s data: %w", d.extension, err)
}

// watchedReader remembers a failure of the store, which a codec might report as corruption.
type watchedReader struct {
	io.Reader
	failed atomic.Pointer[error]
}

func (w *watchedReader) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if err != nil && err != io.EOF {
		cause := err
		w.failed.Store(&cause)
	}
	return n, err
}
