// Package osblob is a gocloud driver for the local file system. Unlike
// gocloud's fileblob it follows symbolic links, keeps no sidecar files, writes
// on the target's own volume and never drops a name from a listing.
//
// A key is a path from the root passed through [url.PathEscape], because
// gocloud refuses keys that are not UTF-8 and file names can be any bytes.
// Attributes, readers and listed objects all offer an [Info] through As.
package osblob

import (
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"strconv"
	"syscall"

	"gocloud.dev/blob"
	"gocloud.dev/blob/driver"
	"gocloud.dev/gcerrors"
)

var (
	// ErrChanged is a file that was modified while it was being read.
	ErrChanged = errors.New("it changed while it was being read")
	// ErrBrokenLink is a symbolic link that leads to no file.
	ErrBrokenLink = errors.New("it is a symbolic link that leads to no file")
	// ErrIrregular is something that has no size and cannot be read twice.
	ErrIrregular = errors.New("it is a pipe, socket or device; copy its data to a file first")
)

// Info is what gocloud's portable types leave out.
type Info struct {
	Path    string
	Version string
}

func (i Info) as(target any) bool {
	info, ok := target.(*Info)
	if ok {
		*info = i
	}
	return ok
}

// Version names a file's content by its size and modification time.
func Version(file fs.FileInfo) string {
	return strconv.FormatInt(file.Size(), 10) + "-" + strconv.FormatInt(file.ModTime().UnixNano(), 10)
}

// IsMissing reports whether err says that nothing is at a path.
func IsMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Open returns the whole file system as a bucket.
func Open() *blob.Bucket { return blob.NewBucket(bucket{}) }

type bucket struct{}

func pathOf(key string) (string, error) { return url.PathUnescape("/" + key) }

func (bucket) Attributes(_ context.Context, key string) (*driver.Attributes, error) {
	path, err := pathOf(key)
	if err != nil {
		return nil, err
	}
	file, err := os.Stat(path)
	if err := checkRegular(path, file, err); err != nil {
		return nil, err
	}
	return &driver.Attributes{Size: file.Size(), ModTime: file.ModTime(), AsFunc: Info{path, Version(file)}.as}, nil
}

// checkRegular says why path, for which a stat gave file and err, is no file to read.
func checkRegular(path string, file fs.FileInfo, err error) error {
	switch {
	case IsMissing(err) || errors.Is(err, syscall.ELOOP):
		if link, err := os.Lstat(path); err == nil && link.Mode()&fs.ModeSymlink != 0 {
			return ErrBrokenLink
		}
		return err
	case err != nil:
		return err
	case file.IsDir():
		return fs.ErrNotExist
	case !file.Mode().IsRegular():
		return ErrIrregular
	}
	return nil
}

// Delete removes a file or a link, never a folder.
func (bucket) Delete(_ context.Context, key string, _ *driver.DeleteOptions) error {
	path, err := pathOf(key)
	if err != nil {
		return err
	}
	if file, err := os.Lstat(path); err == nil && file.IsDir() {
		return fs.ErrNotExist
	}
	return os.Remove(path)
}

func (bucket) ErrorCode(err error) gcerrors.ErrorCode {
	if IsMissing(err) {
		return gcerrors.NotFound
	}
	return gcerrors.Unknown
}

func (bucket) ErrorAs(err error, target any) bool { return errors.As(err, target) }
func (bucket) As(any) bool                        { return false }
func (bucket) Close() error                       { return nil }

func (bucket) Copy(context.Context, string, string, *driver.CopyOptions) error {
	return errors.ErrUnsupported
}

func (bucket) SignedURL(context.Context, string, *driver.SignedURLOptions) (string, error) {
	return "", errors.ErrUnsupported
}
