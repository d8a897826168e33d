package osblob

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"gocloud.dev/blob/driver"
)

const temporaryPrefix = ".kubereduce-tmp-"

// TemporaryName returns a new name for a file that stands for an unfinished one.
func TemporaryName() string { return temporaryPrefix + rand.Text() }

// IsTemporary reports whether a name is one of those, which listings leave out.
func IsTemporary(name string) bool { return strings.HasPrefix(name, temporaryPrefix) }

// NewTypedWriter writes a hidden file beside the target. Close renames it,
// without a sync, unless a write has failed or ctx has ended.
func (bucket) NewTypedWriter(ctx context.Context, key, _ string, _ *driver.WriterOptions) (driver.Writer, error) {
	path, err := pathOf(key)
	if err != nil {
		return nil, err
	}
	file, err := Create(filepath.Join(filepath.Dir(path), TemporaryName()))
	if err != nil {
		return nil, err
	}
	return &writer{ctx: ctx, file: file, path: path}, nil
}

// Create is [os.Create] that also makes the folders above path.
func Create(path string) (*os.File, error) {
	file, err := os.Create(path)
	// Another process may prune a new folder before the file is in it.
	for tries := 0; errors.Is(err, fs.ErrNotExist) && tries < 10; tries++ {
		if err = os.MkdirAll(filepath.Dir(path), 0o777); err == nil {
			file, err = os.Create(path)
		}
	}
	return file, err
}

// Touch dates a file to the nanosecond. The kernel's own clock ticks so slowly
// that two files written in a row could share a [Version]. Where a file system
// refuses, its own date has to do.
func Touch(path string) { _ = os.Chtimes(path, time.Time{}, time.Now()) }

type writer struct {
	ctx  context.Context
	file *os.File
	path string
	err  error
}

func (w *writer) Write(p []byte) (n int, err error) {
	if w.err = cmp.Or(w.err, w.ctx.Err()); w.err == nil {
		n, w.err = w.file.Write(p)
	}
	return n, w.err
}

func (w *writer) Close() error {
	err := cmp.Or(w.err, w.ctx.Err(), w.file.Close())
	if err == nil {
		Touch(w.file.Name())
		err = os.Rename(w.file.Name(), w.path)
	}
	if err != nil {
		_ = os.Remove(w.file.Name())
	}
	return err
}
