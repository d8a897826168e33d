package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"github.com/kubereduce/kubereduce/internal/store/osblob"
)

// writebackStep is how much may pile up before the disk is told to start on
// it, so that the final sync has little left to wait for.
const writebackStep = 8 << 20

// A part's first cachedBytes stay in the page cache for its readers. The rest
// leaves it dropLag behind the writer, so that the same pages serve again.
const cachedBytes, dropLag = 512 << 20, 64 << 20

// stage writes the data to the ticket itself, which publish renames.
func (files) stage(_ context.Context, _, ticket Location, _ int64) (draft, error) {
	file, err := osblob.Create(ticket.String())
	if err != nil {
		return nil, explainFile(err)
	}
	return &stagedFile{file: file}, nil
}

type stagedFile struct {
	file             *os.File
	written, flushed int64
}

func (s *stagedFile) Write(p []byte) (int, error) {
	n, err := s.file.Write(p)
	if s.written += int64(n); s.written-s.flushed >= writebackStep {
		upTo := s.written / writebackStep * writebackStep
		startWriteback(s.file, s.flushed, upTo-s.flushed)
		if from := s.flushed - dropLag; from >= cachedBytes {
			dropFromCache(s.file, from, upTo-s.flushed)
		}
		s.flushed = upTo
	}
	return n, explainFile(err)
}

func (s *stagedFile) finish() (string, error) {
	osblob.Touch(s.file.Name())
	if err := cmp.Or(s.file.Sync(), s.file.Close()); err != nil {
		return "", explainFile(err)
	}
	file, err := os.Stat(s.file.Name())
	if err != nil {
		return "", explainFile(err)
	}
	return proofOf(file), nil
}

func (s *stagedFile) discard() {
	_ = s.file.Close()
	_ = os.Remove(s.file.Name())
}

// proofOf is made of what a rename keeps. It leaves out the device, whose
// number differs between the machines that mount a shared volume.
func proofOf(file fs.FileInfo) string {
	return fmt.Sprintf("%d-%s", file.Sys().(*syscall.Stat_t).Ino, osblob.Version(file))
}

func (files) publish(_ context.Context, staged Staged) error {
	err := renameTicket(staged)
	if osblob.IsMissing(err) {
		var file fs.FileInfo
		if file, err = os.Stat(staged.Final.String()); err == nil && proofOf(file) != staged.Proof {
			return ErrRevoked
		}
	}
	if err == nil {
		err = syncFolder(staged.Final.Dir())
	}
	return explainFile(err)
}

func renameTicket(staged Staged) error {
	ticket, err := os.Stat(staged.Ticket.String())
	if err != nil {
		return err
	}
	if ticket.Size() != staged.Size {
		return ErrRevoked
	}
	if err := os.MkdirAll(staged.Final.Dir().String(), 0o777); err != nil {
		return err
	}
	return os.Rename(staged.Ticket.String(), staged.Final.String())
}

func syncFolder(dir Location) error {
	folder, err := os.Open(dir.String())
	if err != nil {
		return err
	}
	defer folder.Close()
	// Some network file systems cannot sync a folder.
	if err := folder.Sync(); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}

func (f files) revoke(ctx context.Context, ticket Location) error {
	return f.removeTicket(ctx, ticket)
}
