package cli

import (
	"os"
	"path/filepath"

	"github.com/kubereduce/kubereduce/internal/runner/local"
)

// startLocalRunner runs tasks as this very program, in a temporary folder that stop removes.
func startLocalRunner(parallelism int) (r *local.Runner, tempDir string, stop func(), err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, "", nil, err
	}
	if tempDir, err = os.MkdirTemp("", "kubereduce-"); err != nil {
		return nil, "", nil, err
	}
	if tempDir, err = filepath.Abs(tempDir); err != nil {
		return nil, "", nil, err
	}
	processes := &local.Processes{Command: []string{self, taskCommand}, TempDir: tempDir}
	r = local.New(parallelism, processes.Launch)
	return r, tempDir, func() {
		r.Close()
		processes.Close()
		_ = os.RemoveAll(tempDir) // the system clears what a script has made unremovable
	}, nil
}
