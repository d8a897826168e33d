package cli

import (
	"cmp"
	"context"
	"os"
	"runtime"

	"github.com/kubereduce/kubereduce/internal/conf"
	"github.com/kubereduce/kubereduce/internal/console"
	"github.com/kubereduce/kubereduce/internal/coordinator"
	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/history"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/store"
)

const replayHelp = `coordinator replay [options] OUTPUT TASK

Runs one task of a failed run again, on this machine and in the foreground, from
the same input. Nothing is written to the run. Options correct those of the run.

Examples:
  coordinator replay s3://data/out map-3
  coordinator replay out reduce-0 -file reducer.py
`

type replaySettings struct {
	StoreSettings
	CodeSettings
}

func replayCommand() command {
	return command{name: "replay", summary: "Run a failed task again, here", help: replayHelp, flags: &replaySettings{}, run: runReplay}
}

func runReplay(ctx context.Context, args []string) error {
	var settings replaySettings
	words, err := parseWithStore(&settings, &settings.StoreSettings, args)
	if err != nil {
		return err
	}
	if len(words) != 2 {
		return failure.Usage.Errorf("name an output and a task: coordinator replay OUTPUT map-3")
	}
	out, err := console.New(os.Stderr, "text")
	if err != nil {
		return err
	}
	c := coordinator.Coordinator{Log: out.Logger, Patience: coordinator.DefaultPatience}
	var base store.Location
	if c.Store, base, err = settings.open(); err != nil {
		return err
	}
	replay, err := settings.replayOf(ctx, c, base, words[0], words[1])
	if err != nil {
		return err
	}

	tasks, err := startLocalTasks(1, true)
	if err != nil {
		return err
	}
	defer tasks.stop()
	c.Runner, replay.Sandbox = tasks, store.Location{Scheme: store.File}.Join(tasks.processes.TempDir, "replay")
	out.Info("Replaying " + replay.Task.String() + " of run " + replay.Record.ID)
	totals, err := c.Replay(ctx, replay)
	if err != nil {
		return err
	}
	out.Info(replay.Task.String() + " succeeded; its output was thrown away")
	out.Counters(totals)
	return nil
}

func (s replaySettings) replayOf(ctx context.Context, c coordinator.Coordinator, base store.Location, output, task string) (r coordinator.Replay, err error) {
	if r.Task, err = protocol.ParseTaskID(task); err != nil {
		return r, failure.Usage.Mark(err)
	}
	if r.Output, err = store.Parse(output, base); err != nil {
		return r, err
	}
	if r.Record, err = history.Latest(ctx, c.Store, r.Output); err != nil {
		return r, err
	}
	if r.Memory, err = memoryOf(s.Memory, r.Record.Memory); err != nil {
		return r, err
	}
	r.Conf, r.Buckets = conf.Conf{}, s.Buckets
	if err := s.addTo(r.Conf, c.Log); err != nil {
		return r, err
	}
	corrections := shipment{fill: func(text string) (string, error) { return text, nil }}
	corrections.addCode(s.CodeSettings, r.Conf)
	corrections.addForgotten(r.Conf, c.Log)
	r.Files, r.Program = corrections.sources, corrections.program
	return r, cmp.Or(corrections.err, checkProgram(r.Program, runtime.GOOS, runtime.GOARCH))
}
