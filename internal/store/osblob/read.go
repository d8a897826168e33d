package osblob

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"gocloud.dev/blob/driver"
)

func (bucket) NewRangeReader(_ context.Context, key string, offset, length int64, _ *driver.ReaderOptions) (driver.Reader, error) {
	path, err := pathOf(key)
	if err != nil {
		return nil, err
	}
	// Without O_NONBLOCK, opening a pipe would wait for its writer.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, syscall.ENXIO) {
		return nil, ErrIrregular
	} else if err != nil {
		return nil, checkRegular(path, nil, err)
	}
	opened, err := file.Stat()
	if err := checkRegular(path, opened, err); err != nil {
		_ = file.Close()
		return nil, err
	}
	if length < 0 {
		length = opened.Size() - offset
	}
	return &reader{File: file, section: io.NewSectionReader(file, offset, length), opened: opened}, nil
}

type reader struct {
	*os.File
	section *io.SectionReader
	opened  fs.FileInfo
}

// Read looks at the file after every call, since a caller may stop at any of them.
func (r *reader) Read(p []byte) (int, error) {
	n, err := r.section.Read(p)
	now, statErr := r.Stat()
	if statErr != nil {
		return 0, statErr
	}
	if now.Size() != r.opened.Size() || !now.ModTime().Equal(r.opened.ModTime()) {
		return 0, ErrChanged
	}
	return n, err
}

func (r *reader) Attributes() *driver.ReaderAttributes {
	return &driver.ReaderAttributes{Size: r.opened.Size(), ModTime: r.opened.ModTime()}
}

func (r *reader) As(target any) bool { return Info{r.Name(), Version(r.opened)}.as(target) }
