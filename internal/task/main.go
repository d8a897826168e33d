package task

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/kubereduce/kubereduce/internal/conf"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/store"
)

const bucketGCPercent = 25

// Main runs the attempt that the environment assigns to this process and any
// that a local coordinator sends, and returns an exit status.
func Main(ctx context.Context, jobs ...Definition) int {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer stop()
	// Writing to a coordinator that has vanished must not cut the clean-up short.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	store.AnchorVariables()
	var line *lifeline
	if os.Getenv(protocol.LifelineVariable) != "" {
		ctx, line = listen(ctx)
		defer removeIfOrphaned(ctx, os.TempDir())
		if !protocol.IsAssigned() && !line.awaitAssignment(ctx) {
			return 0
		}
	}

	var s store.Store
	var known memos
	for {
		assignment, index, err := protocol.AssignmentFromEnv()
		if err == nil && s == nil {
			s, err = store.New(strings.Fields(assignment.Buckets))
		}
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			return 2
		}
		// A bucket's buffers are on Go's heap, where by default garbage would double them.
		if !assignment.Work.IsLocal() && os.Getenv("GOGC") == "" {
			debug.SetGCPercent(bucketGCPercent)
		}
		a := newAttempt(s, assignment, index, jobs)
		a.memos = known
		if err := a.runAsProcess(ctx, line == nil); err != nil {
			fmt.Fprintf(os.Stderr, "%s failed: %s\n", a.ID, a.log.mask(err.Error()))
			return 1
		}
		if known = a.memos; line == nil || !line.offer() || !line.awaitAssignment(ctx) {
			return 0
		}
		if !a.mayShareProcess() {
			fmt.Fprintln(os.Stderr, "start the task program afresh:", startAfresh())
			return 1
		}
	}
}

func (a *attempt) runAsProcess(ctx context.Context, inPod bool) error {
	a.process = &process{stdout: os.Stdout, stderr: os.Stderr}
	if a.Assignment.Foreground {
		a.log.echo = os.Stderr
	}
	err := a.run(ctx)
	a.process.release()
	if inPod {
		_, _ = os.Stderr.Write(a.log.contents()) // for kubectl logs
	}
	return err
}

// mayShareProcess is false for a user's Go job unless it asks, since it may keep state in global variables.
func (a *attempt) mayShareProcess() bool {
	if tasks := a.Conf[conf.TasksPerProcess]; tasks != "" {
		return tasks != "1"
	}
	return a.Plan.Program == nil
}

// startAfresh replaces this process with its own program, and returns only if it fails.
func startAfresh() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	return syscall.Exec(self, os.Args, os.Environ())
}
