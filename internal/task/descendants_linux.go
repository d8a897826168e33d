package task

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// adoptOrphans makes this process the parent of any descendant that loses its
// own, so that even one that has left its process group can be found.
func adoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// killDescendants kills children until none is left, since each death may bring orphans.
func killDescendants() {
	for {
		pid, err := unix.Wait4(-1, nil, unix.WNOHANG, nil)
		if errors.Is(err, unix.ECHILD) {
			return
		}
		if pid > 0 {
			continue
		}
		killed := 0
		for _, child := range children() {
			if unix.Kill(child, unix.SIGKILL) == nil {
				_, _ = unix.Wait4(child, nil, 0, nil)
				killed++
			}
		}
		if killed == 0 {
			return
		}
	}
}

func children() []int {
	var pids []int
	parent := "\nPPid:\t" + strconv.Itoa(os.Getpid()) + "\n"
	statuses, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, path := range statuses {
		if status, err := os.ReadFile(path); err == nil && strings.Contains(string(status), parent) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			pids = append(pids, pid)
		}
	}
	return pids
}
