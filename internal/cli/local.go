package cli

import (
	"os"
	"path/filepath"

	"github.com/kubereduce/kubereduce/internal/runner/local"
)

// localTasks runs tasks as this very program, in a temporary folder of their own.
type localTasks struct {
	*local.Runner
	processes *local.Processes
}

func startLocalTasks(parallelism int, foreground bool) (*localTasks, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	tempDir, err := os.MkdirTemp("", "kubereduce-")
	if err != nil {
		return nil, err
	}
	if tempDir, err = filepath.Abs(tempDir); err != nil {
		return nil, err
	}
	processes := &local.Processes{Command: []string{self, taskCommand}, TempDir: tempDir, Foreground: foreground}
	return &localTasks{local.New(parallelism, processes.Launch), processes}, nil
}

func (t *localTasks) stop() {
	t.Close()
	t.processes.Close()
	_ = os.RemoveAll(t.processes.TempDir) // the system clears what a script has made unremovable
}
