package store

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteback is only a hint. The sync that follows reports any failure.
func startWriteback(file *os.File, offset, length int64) {
	_ = unix.SyncFileRange(int(file.Fd()), offset, length, unix.SYNC_FILE_RANGE_WRITE)
}

// dropFromCache is a hint too. The kernel keeps what is not on the disk yet.
func dropFromCache(file *os.File, offset, length int64) {
	_ = unix.Fadvise(int(file.Fd()), offset, length, unix.FADV_DONTNEED)
}
