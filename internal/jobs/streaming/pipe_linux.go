package streaming

import "golang.org/x/sys/unix"

const pipeSize = 1 << 20

// growPipe saves most switches between a script and its task. The kernel may decline.
func growPipe(fd int) { _, _ = unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, pipeSize) }
