package store

import (
	"context"
	"errors"
	"io"
	"syscall"

	"gocloud.dev/blob"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/store/osblob"
)

// files is the backend of the local file system.
type files struct{ *bucket }

func openFiles(b *bucket) {
	b.blob, b.backend = osblob.Open(), files{b}
	b.exists.Store(true)
}

func (files) exact(_, _ string) hook { return nil }

func (files) describe(as func(any) bool) entry {
	var info osblob.Info
	as(&info)
	return entry{Object: Object{Location: Location{Key: info.Path[1:]}, Version: info.Version}, skipped: true}
}

func (f files) head(ctx context.Context, file Location) (entry, error) {
	attrs, err := f.blob.Attributes(ctx, blobKey(file.Key))
	if err != nil {
		return entry{}, err
	}
	found := f.describe(attrs.As)
	found.Size, found.Modified = attrs.Size, attrs.ModTime
	return found, nil
}

func (files) explain(err error) error {
	if osblob.IsMissing(err) {
		return ErrNotFound
	}
	return explainFile(err)
}

// explainFile drops the system call and the path from err, which may be those
// of a temporary file, and gives it a kind.
func explainFile(err error) error {
	for _, unreadable := range []error{osblob.ErrBrokenLink, osblob.ErrIrregular} {
		if errors.Is(err, unreadable) {
			return failure.Permanent.Mark(unreadable)
		}
	}
	if errors.Is(err, osblob.ErrChanged) || errors.Is(err, io.ErrUnexpectedEOF) {
		return ErrChanged
	}
	switch errno, _ := errors.AsType[syscall.Errno](err); errno {
	case 0:
		return err
	case syscall.ENOENT:
		return ErrNotFound
	case syscall.ENOSPC, syscall.EDQUOT:
		return failure.Permanent.Errorf("the disk is full (%w)", errno)
	case syscall.EFBIG:
		return failure.Permanent.Mark(errno)
	case syscall.ENOTDIR:
		return failure.Usage.Errorf("a file is where a folder should be")
	case syscall.EISDIR, syscall.EEXIST:
		return failure.Usage.Errorf("a folder or a broken link is in the way")
	case syscall.EACCES, syscall.EPERM, syscall.EROFS, syscall.ENAMETOOLONG, syscall.ELOOP, syscall.EXDEV:
		return failure.Usage.Mark(errno)
	default:
		return errno
	}
}

func (f files) create(ctx context.Context, file Location, _ int64) (draft, error) {
	ctx, cancel := context.WithCancel(ctx)
	writer, err := f.blob.NewWriter(ctx, blobKey(file.Key), &blob.WriterOptions{ContentType: contentType})
	if err != nil {
		cancel()
		return nil, explainFile(err)
	}
	return fileDraft{writer, cancel}, nil
}

type fileDraft struct {
	writer *blob.Writer
	cancel context.CancelFunc
}

func (d fileDraft) Write(p []byte) (int, error) {
	n, err := d.writer.Write(p)
	return n, explainFile(err)
}

func (d fileDraft) finish() (string, error) {
	defer d.cancel()
	return "", explainFile(d.writer.Close())
}

// discard cancels first, since closing alone would publish the file.
func (d fileDraft) discard() {
	d.cancel()
	_ = d.writer.Close()
}

func (f files) remove(ctx context.Context, objects []Object) error {
	for _, object := range objects {
		err := f.retry(ctx, object.Location, func(ctx context.Context) error {
			if object.Version != "" {
				if now, err := osblob.StatEntry(object.Location.String()); err != nil || osblob.Version(now) != object.Version {
					return err
				}
			}
			return f.blob.Delete(ctx, blobKey(object.Location.Key))
		})
		if err := ignoreGone(err); err != nil {
			return err
		}
	}
	return nil
}
