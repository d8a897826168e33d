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
	stdin          *os.File
	stdout, stderr *outputPipe

	group  int
	guard  *guard
	status syscall.WaitStatus
	exited chan struct{}
}

func startProcess(path string, args []string, env map[string]string, dir string, g *guard) (*process, error) {
	theirIn, stdin, inErr := os.Pipe()
	stdout, theirOut, outErr := os.Pipe()
	stderr, theirErr, errErr := os.Pipe()
	theirs := []*os.File{theirIn, theirOut, theirErr}
	defer closeAll(theirs...)

	var child *os.Process
	err := errors.Join(inErr, outErr, errErr)
	if err == nil {
		growPipes(stdin, stdout, stderr)
		attributes := &os.ProcAttr{Dir: dir, Files: theirs, Sys: &syscall.SysProcAttr{Setpgid: true}}
		for name, value := range env {
			attributes.Env = append(attributes.Env, name+"="+value)
		}
		child, err = os.StartProcess(path, args, attributes)
	}
	if err != nil {
		closeAll(stdin, stdout, stderr)
		if errors.Is(err, syscall.ENOEXEC) || errors.Is(err, syscall.EACCES) || errors.Is(err, syscall.ENOENT) {
			err = failure.Permanent.Errorf("%w; it must be executable, and built for the platform that tasks run on", err)
		}
		return nil, err
	}

	p := &process{stdin: stdin, stdout: &outputPipe{file: stdout}, stderr: &outputPipe{file: stderr}, group: child.Pid, guard: g, exited: make(chan struct{})}
	g.watch(p.group, true)
	go func() {
		defer close(p.exited)
		p.status = syscall.WaitStatus(syscall.SIGKILL) // in case the wait fails
		if state, err := child.Wait(); err == nil {
			p.status = state.Sys().(syscall.WaitStatus)
		}
		// A child that it left behind may hold the pipes for ever.
		_ = stdin.SetWriteDeadline(time.Now())
		p.stdout.orphan()
		p.stderr.orphan()
	}()
	return p, nil
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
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
	closeAll(p.stdout.file, p.stderr.file)
}
