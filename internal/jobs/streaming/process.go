package streaming

import (
	"errors"
	"os"
	"syscall"
	"time"

	"github.com/kubereduce/kubereduce/internal/failure"
)

// process is a running script, in a process group of its own.
type process struct {
	stdin, stdout, stderr *pipe

	group  int
	guard  *guard
	status syscall.WaitStatus
	exited chan struct{}
}

func startProcess(path string, args []string, env map[string]string, dir string, g *guard, touch func()) (*process, error) {
	stdin, theirIn, inErr := newPipe(1)
	stdout, theirOut, outErr := newPipe(0)
	stderr, theirErr, errErr := newPipe(0)
	attributes := &os.ProcAttr{Dir: dir, Files: []*os.File{theirIn, theirOut, theirErr}, Sys: &syscall.SysProcAttr{Setpgid: true}}
	for name, value := range env {
		attributes.Env = append(attributes.Env, name+"="+value)
	}

	var child *os.Process
	err := errors.Join(inErr, outErr, errErr)
	if err == nil {
		child, err = os.StartProcess(path, args, attributes)
	}
	ours := []*pipe{stdin, stdout, stderr}
	for i, theirs := range attributes.Files {
		if _ = theirs.Close(); err != nil {
			ours[i].close()
		}
	}
	if errors.Is(err, syscall.ENOEXEC) || errors.Is(err, syscall.EACCES) || errors.Is(err, syscall.ENOENT) {
		return nil, failure.Permanent.Errorf("%w; it must be executable, and built for the platform that tasks run on", err)
	} else if err != nil {
		return nil, err
	}

	p := &process{stdin: stdin, stdout: stdout, stderr: stderr, group: child.Pid, guard: g, exited: make(chan struct{})}
	g.watch(p.group, true)
	input := pipeName(stdin.fd)
	stdout.filtered = func() bool { return hasFilter(p.group, input) }
	stdin.touch, stdout.touch, stderr.touch = touch, touch, touch
	go func() {
		defer close(p.exited)
		p.status = syscall.WaitStatus(syscall.SIGKILL) // in case the wait fails
		if state, err := child.Wait(); err == nil {
			p.status = state.Sys().(syscall.WaitStatus)
		}
		for _, end := range ours {
			end.exited.Store(new(time.Now()))
		}
	}()
	return p, nil
}

func (p *process) wait() syscall.WaitStatus {
	<-p.exited
	return p.status
}

func (p *process) kill() { _ = syscall.Kill(-p.group, syscall.SIGKILL) }

// close kills whatever the script left running.
func (p *process) close() {
	p.kill()
	// Orphans come to this process on Linux, and would pile up as zombies.
	for pid := 1; pid > 0; {
		pid, _ = syscall.Wait4(-p.group, nil, 0, nil)
	}
	p.guard.watch(p.group, false)
	p.stdout.close()
	p.stderr.close()
}
