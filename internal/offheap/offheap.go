// Package offheap maps large buffers outside Go's heap. They cost memory only
// where they are touched, go back to the OS when freed, and do not let garbage
// pile up in proportion to their size.
package offheap

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Make returns n zero values of T, which must hold no pointers. Like make, it
// panics when there is no memory. The slice must not be used after free.
func Make[T any](n int) (values []T, free func()) {
	var value T
	size := max(n*int(unsafe.Sizeof(value)), 1)
	memory, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		panic(fmt.Sprintf("cannot map %d bytes of memory: %v; lower -memory", size, err))
	}
	preferHugePages(memory)
	return unsafe.Slice((*T)(unsafe.Pointer(&memory[0])), n), func() { _ = unix.Munmap(memory) }
}
