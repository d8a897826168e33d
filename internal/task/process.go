package task

import (
	"cmp"
	"context"
	"io"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/ship"
)

// ownProgramVariable marks a process that is the user's binary already.
const ownProgramVariable = protocol.VariablePrefix + "OWN_PROGRAM"

// process is what an attempt may do when it shares its process with nothing.
type process struct {
	stdout, stderr *os.File
	copied         chan struct{}
}

// takeOver becomes the user's binary if the plan has one. Otherwise it sends
// what the job prints to the task's log, and adopts the orphans of its children.
func (p *process) takeOver(a *attempt) error {
	if a.Plan.Program != nil && os.Getenv(ownProgramVariable) == "" {
		return execProgram(a)
	}
	adoptOrphans()
	printed, printer, err := os.Pipe()
	if err != nil {
		return err
	}
	copied := make(chan struct{})
	p.copied = copied
	go func() {
		defer close(copied)
		defer printed.Close()
		_, _ = io.Copy(a.Log, printed)
	}()
	os.Stdout, os.Stderr = printer, printer
	log.SetOutput(standardLog{&a.Task})
	return nil
}

// release kills all descendants and completes the log.
func (p *process) release() {
	if p.copied == nil {
		return
	}
	killDescendants()
	_ = os.Stdout.Close()
	os.Stdout, os.Stderr = p.stdout, p.stderr
	log.SetOutput(p.stderr)
	select {
	case <-p.copied:
	case <-time.After(time.Second): // a child that could not be found still holds the pipe
	}
	p.copied = nil
}

// execProgram returns only if it fails.
func execProgram(a *attempt) error {
	program := *a.Plan.Program
	// A local copy is run where it is, unless its volume forbids that.
	if path := program.Object.Location.String(); program.Object.Location.IsLocal() && os.Chmod(path, 0o755) == nil {
		_ = execFile(a.Context, path, program.Name)
	}
	// The temporary folder is the run's own, so tasks on one machine share one download.
	path := filepath.Join(os.TempDir(), program.Digest)
	if _, err := os.Stat(path); err != nil {
		download := program
		download.Name = a.id
		if err := ship.Fetch(a.Context, a.store, []ship.File{download}, os.TempDir()); err != nil {
			return err
		}
		if err := os.Rename(filepath.Join(os.TempDir(), download.Name), path); err != nil {
			return err
		}
	}
	return execFile(a.Context, path, program.Name)
}

func execFile(ctx context.Context, path, name string) error {
	// The new program would not hear of a signal that this one has caught.
	if err := cmp.Or(ship.CheckProgram(path, name, runtime.GOOS, runtime.GOARCH), ctx.Err()); err != nil {
		return err
	}
	err := syscall.Exec(path, []string{name}, append(os.Environ(), ownProgramVariable+"=true"))
	return failure.Usage.Errorf("start -task %s: %w; if it needs a C library that is not here, build it with: %s",
		name, err, ship.BuildLine(name, runtime.GOOS, runtime.GOARCH))
}
