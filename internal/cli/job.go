package cli

import (
	"cmp"
	"errors"
	"log/slog"
	"runtime"
	"strings"
	"time"

	"github.com/kubereduce/kubereduce/internal/conf"
	"github.com/kubereduce/kubereduce/internal/coordinator"
	"github.com/kubereduce/kubereduce/internal/counters"
	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/jobs"
	"github.com/kubereduce/kubereduce/internal/jobs/delaycount"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/require"
	"github.com/kubereduce/kubereduce/internal/store"
	"github.com/kubereduce/kubereduce/internal/task"
)

// The runners.
const (
	localRunner      = "local"
	kubernetesRunner = "kubernetes"
)

// newJob checks all that does not depend on where or when the job runs.
func (r *request) newJob(log *slog.Logger) (job coordinator.Job, err error) {
	job = coordinator.Job{
		Name: r.Job, Buckets: r.Buckets, Sorted: r.Sorted || r.Job == "sort" && r.Task == "", Runner: cmp.Or(r.Runner, localRunner),
		Overwrite: r.Overwrite, Resume: r.Resume, DryRun: r.DryRun,
	}
	if job.Runner != localRunner && job.Runner != kubernetesRunner {
		return job, failure.Usage.Errorf("-runner is %q, but must be %s or %s", r.Runner, localRunner, kubernetesRunner)
	}
	if job.Conf, err = r.jobOptions(log); err != nil {
		return job, err
	}
	r.FS = cmp.Or(r.FS, job.Conf[conf.DefaultFS])

	parallelism := runtime.GOMAXPROCS(0)
	if job.Runner == kubernetesRunner {
		parallelism = clusterParallelism
	}
	reducersName := "option " + conf.Reduces
	if job.Conf[conf.Reduces] == r.Reducers {
		reducersName = "-numReduceTasks"
	}
	var errs [4]error
	job.Reducers, errs[0] = number(reducersName, strings.TrimSpace(job.Conf[conf.Reduces]), 1, 0, protocol.MaxTasks)
	job.Parallelism, errs[1] = number("-parallelism", r.Parallelism, parallelism, 1, protocol.MaxTasks)
	job.Memory, errs[2] = memoryOf(r.Memory, defaultMemory)
	job.Require, errs[3] = r.requirement(log)
	if err := errors.Join(errs[:]...); err != nil {
		return job, err
	}
	if r.Sorted && job.Reducers == 0 {
		return job, failure.Usage.Errorf("-sorted needs reducers, and the job is map-only")
	}
	if r.Task != "" {
		return job, nil
	}
	if r.isDelayCount() {
		if err := delaycount.CheckOptions(job.Conf.Names()); err != nil {
			return job, failure.Usage.Mark(err)
		}
	}
	return job, checkBuiltIn(job)
}

func checkBuiltIn(job coordinator.Job) error {
	definition, err := task.Find(jobs.BuiltIn, job.Name)
	if err == nil {
		return definition.Check(job.Conf, job.Reducers, job.Sorted)
	}
	var names []string
	for _, builtIn := range jobs.BuiltIn {
		names = append(names, builtIn.Name())
	}
	return failure.Usage.Errorf("there is no job %q; %s", job.Name,
		suggest(job.Name, names, "the built-in jobs are "+strings.Join(names, ", ")+", and your own needs -task"))
}

// requirement returns a test of all the -require expressions, or nil if there are none.
func (r *request) requirement(log *slog.Logger) (func(counters.Set) error, error) {
	if len(r.Require) == 0 {
		return nil, nil
	}
	var jobCounters map[string][]string
	if r.isDelayCount() {
		jobCounters = delaycount.Counters()
	}
	var rules []*require.Rule
	for _, expression := range r.Require {
		rule, err := require.Compile(expression, jobCounters, log)
		if err != nil {
			return nil, err
		}
		rules = append(rules, rule)
	}
	return func(totals counters.Set) (err error) {
		for _, rule := range rules {
			err = errors.Join(err, rule.Check(totals))
		}
		return err
	}, nil
}

func (r *request) isDelayCount() bool {
	return r.Task == "" && r.Job == task.Definition(delaycount.Job).Name()
}

// locate gives a job its locations, as they are at a time.
func (r *request) locate(job *coordinator.Job, at time.Time, log *slog.Logger) error {
	at, err := shift(at, r.TimeOffset)
	if err != nil {
		return err
	}
	fill := filler(at, job.Run)
	for _, text := range r.Input {
		if text, err = fill(text); err != nil {
			return err
		}
		job.Inputs = append(job.Inputs, text)
	}

	s := shipment{fill: fill}
	job.Output = s.source(r.Output, job.Base).Location
	if r.Work != "" {
		job.Work = s.source(r.Work, store.Location{}).Location
	}
	if r.Logs != "" {
		job.Logs = s.source(r.Logs, store.Location{}).Location
	}

	s.addCode(r.CodeSettings, job.Conf)
	s.addLists(append(r.CacheFiles, job.Conf[conf.CacheFiles]), job.Base, false)
	s.addLists(append(r.CacheArchives, job.Conf[conf.CacheArchives]), job.Base, true)
	s.addForgotten(job.Conf, log)
	job.Files, job.Program = s.sources, s.program
	return s.err
}
