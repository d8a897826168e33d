package coordinator

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/kubereduce/kubereduce/internal/conf"
	"github.com/kubereduce/kubereduce/internal/counters"
	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/runner"
	"github.com/kubereduce/kubereduce/internal/ship"
	"github.com/kubereduce/kubereduce/internal/store"
)

// Replay is one task of a failed run, to be run again from the same input.
type Replay struct {
	Output store.Location
	Record *protocol.Record
	Task   protocol.TaskID
	// Conf, Files and Program replace those of the run that have the same names.
	Conf    conf.Conf
	Files   []ship.Source
	Program *ship.Source
	Memory  int64
	Buckets []string
	// Sandbox is a folder that takes all that the task writes.
	Sandbox store.Location
}

// Replay makes one attempt at a task, and returns its counters. It writes nothing to the run.
func (c *Coordinator) Replay(ctx context.Context, replay Replay) (counters.Set, error) {
	record := replay.Record
	plan, err := protocol.Get[protocol.Plan](ctx, c.Store, protocol.Output{Location: replay.Output}.Plan(record.Plan), "")
	if protocol.IsAbsent(err) {
		return nil, failure.Usage.Errorf("run %s cannot be replayed: only a failed run keeps its work, and only until the next run on its output", record.ID)
	} else if err != nil {
		return nil, err
	}
	if err := checkReplayable(replay.Task, record); err != nil {
		return nil, err
	}
	if err := c.correct(ctx, plan, replay); err != nil {
		return nil, err
	}

	a := protocol.Assignment{
		Round: protocol.Round{ID: "replay", Run: record.ID, Phase: replay.Task.Phase, Tasks: []int{replay.Task.Number}, Choice: record.Choice},
		Job:   record.Job, Buckets: strings.Join(replay.Buckets, " "), Output: replay.Sandbox, Plan: plan.ID,
		Work: replay.Sandbox, Logs: replay.Sandbox, Memory: replay.Memory, ReportEvery: c.Patience, Foreground: true,
	}
	options := maps.Clone(record.Conf)
	maps.Copy(options, replay.Conf)
	for _, name := range options.Names() {
		if conf.IsSecret(name) && options[name] == conf.Mask {
			c.Log.Warn("The run did not keep the secret option " + name + "; give it again if the task needs it")
		}
	}
	if err := a.SetConf(options, plan); err != nil {
		return nil, err
	}
	if a.PlanDigest, err = protocol.Put(ctx, c.Store, protocol.Output{Location: replay.Sandbox}.Plan(plan.ID), plan); err != nil {
		return nil, err
	}
	return c.runAlone(ctx, a, replay.Task)
}

func checkReplayable(id protocol.TaskID, record *protocol.Record) error {
	if err := record.CheckTask(id); err != nil {
		return failure.Usage.Mark(err)
	}
	if id.Phase == protocol.Reduce && record.Choice == "" {
		return failure.Usage.Errorf("%s cannot be replayed: run %s did not finish its maps", id, record.ID)
	}
	return nil
}

// correct puts the user's corrected files in place of the plan's.
func (c *Coordinator) correct(ctx context.Context, plan *protocol.Plan, replay Replay) error {
	sources := slices.Clone(replay.Files)
	for _, source := range replay.Files {
		if name, ok := replacedBy(source, plan.Files); ok {
			c.Log.Info(fmt.Sprintf("Replacing the run's %s with %s", name, source.Location))
			// It keeps its own name too, which a corrected command may use.
			source.Name = name
			sources = append(sources, source)
		} else if !strings.Contains(replay.Conf.JSON(), source.Name) {
			c.Log.Warn(unusedWarning(source, plan.Files))
		}
	}
	files, err := ship.Describe(ctx, c.Store, sources)
	if err != nil {
		return err
	}
	plan.Files = append(slices.DeleteFunc(plan.Files, func(file ship.File) bool {
		return slices.ContainsFunc(sources, func(source ship.Source) bool { return covers(source, file) })
	}), files...)
	if replay.Program != nil {
		program, err := ship.DescribeProgram(ctx, c.Store, *replay.Program)
		plan.Program = &program
		return err
	}
	return nil
}

func covers(source ship.Source, file ship.File) bool {
	return strings.HasPrefix(file.Name+"/", source.Name+"/")
}

// replacedBy returns a correction's own name if the run has it, or else the only one that ends in it.
func replacedBy(source ship.Source, files []ship.File) (name string, ok bool) {
	alike := 0
	for _, file := range files {
		if covers(source, file) {
			return source.Name, true
		}
		if path.Base(file.Name) == source.Name {
			name, alike = file.Name, alike+1
		}
	}
	return name, alike == 1
}

func unusedWarning(source ship.Source, files []ship.File) string {
	var names []string
	for _, file := range files {
		names = append(names, file.Name)
	}
	target := "NAME"
	if len(names) == 1 {
		target = names[0]
	}
	return fmt.Sprintf("%s replaces none of the run's files (%.300s); to replace one, give -files %s",
		source.Name, strings.Join(names, ", "), shellescape.Quote(source.Location.String()+"#"+target))
}

func (c *Coordinator) runAlone(ctx context.Context, a protocol.Assignment, id protocol.TaskID) (counters.Set, error) {
	if err := c.Runner.Start(ctx, runner.Round{Assignment: a, Parallelism: 1}); err != nil {
		return nil, err
	}
	var event runner.Event
	for event.Kind != runner.Ended {
		select {
		case <-ctx.Done():
			return nil, failure.Interrupted.Mark(context.Cause(ctx))
		case event = <-c.Runner.Events():
		}
	}
	files, err := c.Store.List(ctx, protocol.Work{Location: a.Work}.Inbox(), "")
	if err != nil {
		return nil, err
	}
	reports, err := readAll[protocol.Report](ctx, c.Store, files)
	if err != nil {
		return nil, err
	}
	for _, report := range reports {
		if report != nil && report.State == protocol.Succeeded {
			return report.Counters, nil
		} else if report != nil && report.Failure != nil {
			return nil, &taskError{task: id, cause: *report.Failure}
		}
	}
	return nil, &taskError{task: id, cause: protocol.Failure{Message: "it ended with no result: " + event.Text}}
}
