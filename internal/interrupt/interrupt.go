// Package interrupt turns the signals that ask a program to stop into the end of a context.
//
// Importing it catches them. As a container's first process, a Go program that
// meets one uncaught exits with 2, which would pass for wrong settings. The
// package imports little, so that it is initialised well before the cloud SDKs.
package interrupt

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/kubereduce/kubereduce/internal/failure"
)

var signals = catch()

func catch() <-chan os.Signal {
	caught := make(chan os.Signal, 2)
	signal.Notify(caught, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(caught, syscall.SIGHUP)
	}
	return caught
}

// Context returns a context that the first signal ends, with a [failure.Signal]
// as its cause. A second one ends the process. Call it once.
func Context() context.Context {
	next := func() failure.Signal { return failure.Signal((<-signals).(syscall.Signal)) }
	ctx, cancel := context.WithCancelCause(context.Background())
	go func() {
		cancel(next())
		os.Exit(next().ExitStatus())
	}()
	return ctx
}
