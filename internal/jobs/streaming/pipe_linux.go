package streaming

import (
	"os"

	"golang.org/x/sys/unix"
)

// growPipes saves most switches between a script and its task. The kernel may decline.
func growPipes(pipes ...*os.File) {
	for _, pipe := range pipes {
		control(pipe, func(fd int) { _, _ = unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, 1<<20) })
	}
}
