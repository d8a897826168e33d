package cli

import (
	"context"
	"io"
	"slices"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/history"
	"github.com/kubereduce/kubereduce/internal/protocol"
)

const logsHelp = `coordinator logs [options] OUTPUT [TASK]

Prints what the tasks of the last run on an output wrote to stderr, and why any
attempt failed. It needs no pod and no cluster, and works while the job runs.

Examples:
  coordinator logs s3://data/out
  coordinator logs out reduce-0
`

func logsCommand() command {
	return command{name: "logs", summary: "Print a run's task logs", help: logsHelp, flags: &RunChoice{}, run: runLogs}
}

func runLogs(ctx context.Context, args []string) error {
	var settings RunChoice
	words, err := parseWithStore(&settings, &settings.StoreSettings, args)
	if err != nil {
		return err
	}
	if len(words) < 1 || len(words) > 2 {
		return failure.Usage.Errorf("name an output, and a task if you want only one: coordinator logs OUTPUT map-3")
	}
	reader, run, err := settings.load(ctx, words[0])
	if err != nil {
		return err
	}
	var only *protocol.TaskID
	if len(words) == 2 {
		task, err := protocol.ParseTaskID(words[1])
		if only = &task; err == nil {
			err = run.CheckTask(task)
		}
		if err != nil {
			return failure.Usage.Mark(err)
		}
	}
	logs, err := reader.Logs(ctx, run, only)
	if err != nil {
		return err
	}
	logs = slices.DeleteFunc(logs, func(log history.Log) bool { return log.File.Location.IsZero() && log.Failure == nil })
	if len(logs) == 0 {
		remark("nothing was logged in run " + run.Name)
	}
	return toStdout(func(w io.Writer) error { return reader.PrintLogs(ctx, w, logs) })
}
