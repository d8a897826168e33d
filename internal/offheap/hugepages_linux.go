package offheap

import "golang.org/x/sys/unix"

// preferHugePages spares random access most of its TLB misses. The kernel may decline.
func preferHugePages(memory []byte) { _ = unix.Madvise(memory, unix.MADV_HUGEPAGE) }
