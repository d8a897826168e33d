package streaming

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/input"
	"github.com/kubereduce/kubereduce/internal/shuffle"
	"github.com/kubereduce/kubereduce/internal/task"
)

// script is one run of a command.
type script struct {
	role    string
	command *command
	split   *input.Split
	// feed runs in a goroutine of its own, and emit in the caller's.
	feed   func(stdin *feeder)
	output lineFormat
	emit   emitFunc
	// discard throws away the script's output and counters.
	discard bool
}

// launcher runs a task's scripts. A combiner may run while a mapper does.
type launcher struct {
	task     *task.Task
	settings *settings
	prepare  func() error
	guard    *guard
	// readers holds the buffers of each role's output, since a task may run thousands of scripts.
	readers map[string]*input.Lines

	outputDir, tempDir string
	counting           sync.Mutex
}

func newLauncher(t *task.Task, s *settings) *launcher {
	l := &launcher{
		task: t, settings: s, readers: map[string]*input.Lines{},
		outputDir: filepath.Join(t.Scratch, "output"), tempDir: filepath.Join(t.Scratch, "tmp"),
	}
	l.prepare = sync.OnceValue(func() error {
		l.guard = startGuard()
		t.Defer(l.guard.close)
		return errors.Join(os.Mkdir(l.outputDir, 0o700), os.Mkdir(l.tempDir, 0o700))
	})
	return l
}

func (l *launcher) run(s script) error {
	if err := l.prepare(); err != nil {
		return err
	}
	// In Hadoop each split is a task, so no mapper may see what an earlier one left.
	if s.split != nil {
		if err := errors.Join(l.task.ResetDir(), os.RemoveAll(l.tempDir), os.Mkdir(l.tempDir, 0o700)); err != nil {
			return err
		}
	}
	env := l.environment(s.split)
	path, args, err := l.find(s.role, s.command, env)
	if err != nil {
		return err
	}
	p, err := startProcess(path, args, env, l.task.Dir, l.guard, l.task.Touch)
	if err != nil {
		return fmt.Errorf("start %s %q: %w", s.role, s.command.text, err)
	}
	defer context.AfterFunc(l.task.Context, p.kill)()

	var pumps sync.WaitGroup
	pumps.Go(func() {
		stdin := &feeder{pipe: p.stdin}
		s.feed(stdin)
		stdin.flush()
		p.stdin.finish()
	})
	stderr := l.reporterFor(s)
	pumps.Go(func() { stderr.read(p.stderr) })
	l.task.Fail(l.readOutput(s, p))
	status := p.wait()
	pumps.Wait()
	p.close()
	if p.stdout.cut {
		l.task.Warn(fmt.Sprintf("the %s left a child that held its output open; it was killed after %s, so make the script wait for it", s.role, orphanGrace))
	}

	if l.task.Context.Err() != nil {
		return context.Cause(l.task.Context)
	}
	if err := l.checkExit(s, args, status, stderr.lastLines()); err != nil {
		return err
	}
	return l.checkOutputDir(s)
}

func (l *launcher) find(role string, c *command, env map[string]string) (path string, args []string, err error) {
	// Hadoop goes by the task's own PATH, whatever -cmdenv says.
	searchPath := os.Getenv("PATH") + string(os.PathListSeparator) + env["PATH"]
	if path, args, err = (finder{l.task.Dir, searchPath, placeOf(l.task.Assignment.Image)}).find(c); err != nil {
		err = fmt.Errorf("%s %q cannot start: %w", role, c.text, err)
	}
	return path, args, err
}

func (l *launcher) reporterFor(s script) *reporter {
	return &reporter{
		prefix: []byte(l.settings.reporterPrefix), log: l.task.Log, setStatus: l.task.SetStatus,
		add: func(group, name string, amount int64) {
			if !s.discard {
				l.counting.Lock()
				defer l.counting.Unlock()
				*l.task.UserCounter(group, name) += amount
			}
		},
	}
}

func (l *launcher) readOutput(s script, p *process) error {
	lines := l.readers[s.role]
	if lines == nil {
		lines = input.NewLines(shuffle.MaxRecord(l.task.Assignment.Memory))
		l.readers[s.role] = lines
	}
	lines.Reset(p.stdout)
	for line, ok := lines.Next(); ok; line, ok = lines.Next() {
		if !s.discard {
			s.emit(s.output.cut(line))
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("read the %s's output: %w", s.role, err)
	}
	return nil
}

func (l *launcher) checkExit(s script, args []string, status syscall.WaitStatus, stderr string) error {
	var message string
	switch {
	case status.Signaled():
		message = fmt.Sprintf("was killed by signal %d (%s)", status.Signal(), status.Signal())
	case status.ExitStatus() != 0 && l.settings.exitFails:
		message = fmt.Sprintf("failed with exit status %d", status.ExitStatus())
	default:
		return nil
	}
	if stderr != "" {
		message += "; its stderr ends:\n" + stderr
	}
	kind, hint := diagnose(s.command, args, status, stderr, placeOf(l.task.Assignment.Image))
	return kind.Errorf("%s %q %s%s", s.role, s.command.text, message, hint)
}

func (l *launcher) checkOutputDir(s script) error {
	return filepath.WalkDir(l.outputDir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil || entry.IsDir():
			return err
		}
		return failure.Permanent.Errorf("%s %q left the file %s in mapreduce_task_output_dir; side outputs are not supported, so print its records instead",
			s.role, s.command.text, strings.TrimPrefix(path, l.outputDir+"/"))
	})
}
