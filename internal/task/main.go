package task

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/store"
)

// Main runs the attempt that the environment assigns to this process, and returns its exit status.
func Main(jobs ...Definition) int {
	assignment, index, err := protocol.AssignmentFromEnv()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 2
	}
	s, err := store.New(strings.Fields(assignment.Buckets))
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 2
	}

	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer stop()
	// Writing to a coordinator that has vanished must not cut the clean-up short.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if os.Getenv(protocol.LifelineVariable) != "" {
		lifeline := os.Stdin
		go func() {
			_, _ = io.Copy(io.Discard, lifeline)
			cancel(failure.Interrupted.Errorf("its coordinator is gone"))
		}()
	}

	a := newAttempt(s, assignment, index, jobs)
	a.process = &process{stdout: os.Stdout, stderr: os.Stderr}
	if assignment.Foreground {
		a.log.echo = os.Stderr
	}
	err = a.run(ctx)
	a.process.release()
	if !assignment.Foreground {
		// For kubectl logs.
		_, _ = os.Stderr.Write(a.log.contents())
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s failed: %s\n", a.ID, a.log.mask(err.Error()))
		return 1
	}
	return 0
}
