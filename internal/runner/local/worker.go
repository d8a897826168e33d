package local

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

// killAfter is how long a task has to tidy up once it is told to stop. It
// must outlast the task's own wait for stuck code, after which it kills its descendants.
const killAfter = 3 * time.Second

// worker is a process of the task program. See [protocol.LifelineVariable] for how it is spoken to.
type worker struct {
	command  *exec.Cmd
	lifeline *os.File
	output   crashOutput

	idle, exited chan struct{}
	err          error
}

func startWorker(command, env []string, foreground bool) (*worker, error) {
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	w := &worker{command: exec.Command(command[0], command[1:]...), lifeline: ours, idle: make(chan struct{}, 1), exited: make(chan struct{})}
	var sink io.Writer = &w.output
	if foreground {
		sink = os.Stderr
	}
	w.command.Env, w.command.WaitDelay = env, time.Second
	w.command.Stdin, w.command.Stdout, w.command.Stderr = theirs, sink, sink
	// In a group of its own it hears of Ctrl-C only from the coordinator.
	w.command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := w.command.Start(); err != nil {
		return nil, errors.Join(err, ours.Close())
	}

	go func() {
		for offer := make([]byte, 1); ; w.idle <- struct{}{} {
			if _, err := ours.Read(offer); err != nil {
				return
			}
		}
	}()
	go func() {
		defer close(w.exited)
		w.err = w.command.Wait()
		w.kill() // whatever a Go job started and left
		_ = ours.Close()
	}()
	return w, nil
}

func socketPair() (ours, theirs *os.File, err error) {
	// No other child may inherit these, or the lifeline would outlast this process.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "lifeline"), os.NewFile(uintptr(fds[1]), "lifeline"), nil
}

func (w *worker) assign(env []string) error {
	w.output.take()
	return json.NewEncoder(w.lifeline).Encode(env)
}

// awaitIdle reports whether the process finished its attempt and lives on. If not, it has ended.
func (w *worker) awaitIdle(ctx context.Context) bool {
	select {
	case <-w.idle:
		return true
	case <-w.exited:
	case <-ctx.Done():
		_ = w.command.Process.Signal(syscall.SIGTERM)
		_ = w.command.Process.Signal(syscall.SIGCONT)
		select {
		case <-w.exited:
		case <-time.After(killAfter):
			w.end()
		}
	}
	return false
}

func (w *worker) kill() { _ = syscall.Kill(-w.command.Process.Pid, syscall.SIGKILL) }

func (w *worker) end() {
	_ = w.command.Process.Kill() // it may have ended already
	<-w.exited
}

func (w *worker) describeEnd() string {
	text := "exit status 0"
	if w.err != nil {
		text = w.err.Error()
	}
	if exit, ok := errors.AsType[*exec.ExitError](w.err); ok && exit.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL {
		text += " (if the machine ran out of memory, lower -memory or -parallelism)"
	}
	output := w.output.take()
	if output == "" && w.command.ProcessState.Exited() {
		text += " (if the job called os.Exit, its log is lost; return an error instead)"
	}
	return strings.TrimSpace(text + "\n" + output)
}

// crashOutput keeps the start of a task's output, where Go's runtime gives the cause of a crash.
type crashOutput struct {
	mutex sync.Mutex
	text  []byte
}

func (o *crashOutput) Write(p []byte) (int, error) {
	const limit = 1500
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.text = append(o.text, p[:min(len(p), limit-len(o.text))]...)
	return len(p), nil
}

func (o *crashOutput) take() string {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	text := string(o.text)
	o.text = nil
	return text
}
