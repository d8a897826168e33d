package streaming

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const pipeSize = 1 << 20

// growPipe saves most switches between a script and its task. The kernel may decline.
func growPipe(fd int) { _, _ = unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, pipeSize) }

func unreadBytes(fd int) int {
	n, _ := unix.IoctlGetInt(fd, unix.TIOCINQ)
	return n
}

func pipeName(fd int) string {
	name, _ := os.Readlink(fmt.Sprint("/proc/self/fd/", fd))
	return name
}

// hasFilter reports whether a process of a group reads a pipe other than the
// script's input. It then has the script's output to pass on, as in exec > >(sort).
func hasFilter(group int, scriptInput string) bool {
	inputs, _ := filepath.Glob("/proc/[0-9]*/fd/0")
	for _, input := range inputs {
		pid, _ := strconv.Atoi(strings.Split(input, "/")[2])
		if its, err := unix.Getpgid(pid); err == nil && its == group {
			if name, _ := os.Readlink(input); strings.HasPrefix(name, "pipe:") && name != scriptInput {
				return true
			}
		}
	}
	return false
}
