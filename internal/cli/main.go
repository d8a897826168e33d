// Package cli is the coordinator's command line: it turns flags and variables
// into settings, and runs the subcommands.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/kubereduce/kubereduce/internal/console"
	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/jobs"
	"github.com/kubereduce/kubereduce/internal/runner"
	"github.com/kubereduce/kubereduce/internal/task"
)

// version is set by the linker in release builds.
var version string

// taskCommand is how the local runner starts this program as a task.
const taskCommand = "task"

// The exit statuses. After a signal it is 128 plus the signal's number.
const (
	exitFailed = 1
	exitUsage  = 2
	exitOutage = 75
)

// command is a subcommand.
type command struct {
	name    string
	summary string
	// help is the usage line, what the command does, and examples.
	help string
	// flags points to a struct whose tagged fields are listed after help.
	flags any
	run   func(ctx context.Context, args []string) error
}

func commands(connect runner.Connect) []command {
	return []command{
		runCommand(connect),
		fsCommand(),
		countersCommand(),
		logsCommand(),
		replayCommand(),
		historyCommand(),
		{name: "version", summary: "Print the version", help: "coordinator version\n", run: printVersion},
	}
}

// Main runs a command line and returns its exit status. Only a [failure.Signal] may end ctx.
func Main(ctx context.Context, args []string, connect runner.Connect) int {
	if slices.Equal(args, []string{taskCommand}) {
		return task.Main(ctx, jobs.BuiltIn...)
	}
	all := commands(connect)
	if len(args) == 0 {
		printOverview(os.Stderr, all)
		return exitUsage
	}
	if args[0] == "-version" || args[0] == "--version" {
		args = []string{"version"}
	}
	if args[0] == "help" || isHelpFlag(args[0]) {
		if len(args) == 1 {
			printOverview(os.Stdout, all)
			return 0
		}
		args = []string{args[1], "-help"}
	}

	c, err := find(all, args[0])
	if err == nil {
		err = c.run(ctx, args[1:])
	}
	if errors.Is(err, errHelp) {
		printHelp(os.Stdout, c)
		return 0
	}
	if _, shown := errors.AsType[shownError](err); err != nil && !shown {
		fmt.Fprintln(os.Stderr, "coordinator:", console.Clean(err.Error()))
	}
	return exitStatus(ctx, err)
}

func find(all []command, name string) (command, error) {
	var names []string
	for _, c := range all {
		if c.name == name {
			return c, nil
		}
		names = append(names, c.name)
	}
	if _, err := task.Find(jobs.BuiltIn, name); err == nil {
		return command{}, failure.Usage.Errorf("%s is a job; did you mean coordinator run %[1]s?", name)
	}
	return command{}, failure.Usage.Errorf("there is no command %q; %s", name, suggest(name, names, "see coordinator -help"))
}

// shownError is one that its command has printed already.
type shownError struct{ error }

func (e shownError) Unwrap() error { return e.error }

func exitStatus(ctx context.Context, err error) int {
	switch stopped, signaled := errors.AsType[failure.Signal](context.Cause(ctx)); {
	case err == nil:
		return 0
	case signaled:
		return stopped.ExitStatus()
	case failure.KindOf(err) == failure.Usage:
		return exitUsage
	case failure.KindOf(err) == failure.Outage:
		return exitOutage
	}
	return exitFailed
}

func printVersion(_ context.Context, args []string) error {
	if _, err := parseFlags(&struct{}{}, args); err != nil {
		return err
	}
	name := version
	if info, ok := debug.ReadBuildInfo(); ok && name == "" {
		name = info.Main.Version
	}
	_, err := fmt.Printf("kubereduce %s, %s, %s/%s\n", name, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}
