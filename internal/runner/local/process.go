package local

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/runner"
)

// killAfter is how long a task has to tidy up once it is told to stop.
const killAfter = time.Second

// Processes returns a Launch that starts command as a child process, as a pod
// would. Its temporary files go in tempDir, which nobody else may write to.
func Processes(command []string, tempDir string) Launch {
	return func(ctx context.Context, round runner.Round, index int) string {
		task := exec.CommandContext(ctx, command[0], command[1:]...)
		task.Env = slices.Concat(inherited(), round.Env, []string{
			protocol.IndexVariable + "=" + strconv.Itoa(index), protocol.LifelineVariable + "=true", "TMPDIR=" + tempDir,
		})
		// In a group of its own it hears of Ctrl-C only from the coordinator.
		task.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		task.WaitDelay = killAfter
		task.Cancel = func() error {
			return errors.Join(task.Process.Signal(syscall.SIGTERM), task.Process.Signal(syscall.SIGCONT))
		}

		var output crashOutput
		var sink io.Writer = &output
		if round.Assignment.Foreground {
			sink = os.Stderr
		}
		task.Stdout, task.Stderr = sink, sink
		// The pipe closes when this process ends, however it does.
		_, err := task.StdinPipe()
		if err == nil {
			err = task.Run()
		}
		if task.Process != nil {
			_ = syscall.Kill(-task.Process.Pid, syscall.SIGKILL) // whatever a Go job started and left
		}
		return describeEnd(err, string(output))
	}
}

// inherited leaves out the coordinator's own settings, which a script that runs a job of its own would pick up.
func inherited() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "MR_") })
}

func describeEnd(err error, output string) string {
	text := "exit status 0"
	if err != nil {
		text = err.Error()
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL {
		text += " (if the machine ran out of memory, lower -memory or -parallelism)"
	}
	return strings.TrimSpace(text + "\n" + output)
}

// crashOutput keeps the start of a task's output, where Go's runtime gives the cause of a crash.
type crashOutput []byte

func (o *crashOutput) Write(p []byte) (int, error) {
	const limit = 1500
	*o = append(*o, p[:min(len(p), limit-len(*o))]...)
	return len(p), nil
}
