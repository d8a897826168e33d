package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kubereduce/kubereduce/internal/pause"
	"github.com/kubereduce/kubereduce/internal/store/osblob"
)

const lockPoll = 20 * time.Millisecond

// removeFolder removes links rather than what they lead to. As on a bucket, it
// leaves alone a file of the folder's name.
func removeFolder(dir Location) error {
	if file, err := os.Lstat(dir.String()); osblob.IsMissing(err) || err == nil && file.Mode().IsRegular() {
		return nil
	}
	removeLargeFiles(dir.String())
	err := os.RemoveAll(dir.String())
	// A task that is being stopped may still add a file.
	for tries := 0; errors.Is(err, syscall.ENOTEMPTY) && tries < 10; tries++ {
		err = os.RemoveAll(dir.String())
	}
	return explainFile(err)
}

// removeLargeFiles frees their pages on all cores. What it misses is removed with the folder.
func removeLargeFiles(dir string) {
	const large = 16 << 20
	var removing errgroup.Group
	removing.SetLimit(runtime.GOMAXPROCS(0))
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if file, err := entry.Info(); err == nil && file.Size() >= large {
				removing.Go(func() error { return os.Remove(path) })
			}
		}
		return nil
	})
	_ = removing.Wait()
}

func pruneFolder(dir Location) error {
	err := syscall.Rmdir(dir.String())
	if osblob.IsMissing(err) || errors.Is(err, fs.ErrExist) || errors.Is(err, syscall.EBUSY) {
		return nil // It is gone, holds something or is a mount point.
	}
	return explainFile(err)
}

// lockFolder makes the folder if need be, and takes its flock.
func lockFolder(ctx context.Context, dir Location) (unlock func(), err error) {
	for {
		if err := os.MkdirAll(dir.String(), 0o777); err != nil {
			return nil, explainFile(err)
		}
		folder, err := os.Open(dir.String())
		if err == nil {
			if tryLock(folder) {
				return func() { _ = folder.Close() }, nil
			}
			_ = folder.Close()
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, explainFile(err)
		}
		if err := pause.For(ctx, lockPoll); err != nil {
			return nil, err
		}
	}
}

// tryLock also reports true where the file system has no locks.
func tryLock(folder *os.File) bool {
	err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if err != nil {
		return !errors.Is(err, syscall.EWOULDBLOCK) && !errors.Is(err, syscall.EINTR)
	}
	// The last holder may have removed the folder, and another made a new one.
	locked, lockedErr := folder.Stat()
	current, currentErr := os.Stat(folder.Name())
	return lockedErr == nil && currentErr == nil && os.SameFile(locked, current)
}
