package cli

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"strings"
	"time"

	"github.com/kubereduce/kubereduce/internal/conf"
	"github.com/kubereduce/kubereduce/internal/coordinator"
	"github.com/kubereduce/kubereduce/internal/counters"
	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/jobs"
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
	var errs [4]error
	job.Reducers, errs[0] = number("-numReduceTasks", strings.TrimSpace(job.Conf[conf.Reduces]), 1, 0, protocol.MaxTasks)
	job.Parallelism, errs[1] = number("-parallelism", r.Parallelism, parallelism, 1, protocol.MaxTasks)
	job.Memory, errs[2] = memoryOf(r.Memory, defaultMemory)
	job.Require, errs[3] = requirement(r.Require, log)
	if err := errors.Join(errs[:]...); err != nil {
		return job, err
	}
	if r.Sorted && job.Reducers == 0 {
		return job, failure.Usage.Errorf("-sorted needs reducers, and the job is map-only")
	}
	if r.Task != "" {
		return job, nil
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

func requirement(expression string, log *slog.Logger) (func(counters.Set) error, error) {
	if expression == "" {
		return nil, nil
	}
	rule, err := require.Compile(expression)
	return func(totals counters.Set) error {
		values, err := rule.Check(totals)
		if err == nil {
			log.Info(fmt.Sprintf("-require holds: %s, with %s", expression, values))
		}
		return err
	}, err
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
