package cli

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/kubereduce/kubereduce/internal/console"
	"github.com/kubereduce/kubereduce/internal/coordinator"
	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/runner"
	"github.com/kubereduce/kubereduce/internal/store"
)

const runHelp = `coordinator run JOB [options] INPUT... OUTPUT
       coordinator run streaming -input INPUT -output OUTPUT -mapper COMMAND [options]

Runs a job: delaycount, wordcount, sort, streaming, or one in your own -task binary.
A location is a path, or starts with file://, s3:// or gs://. Options may stand
anywhere, and have variables too, such as MR_JOB, MR_INPUT and MR_OUTPUT.

Examples:
  coordinator run delaycount -D workType=departure input departure_delay_count
  coordinator run sort -numReduceTasks 8 's3://logs/2027-*' s3://logs/sorted
  coordinator run streaming -input words.txt -output counts \
    -file mapper.py -file reducer.py -mapper 'python3 mapper.py' -reducer 'python3 reducer.py'
  coordinator run join -task ./join -runner kubernetes -image kubereduce:dev s3://data/in s3://data/out
`

func runCommand(connect runner.Connect) command {
	return command{
		name: "run", summary: "Run a job", help: runHelp, flags: &runSettings{},
		run: func(ctx context.Context, args []string) error {
			request, err := parseRun(args)
			if err != nil {
				tellKubernetes(err.Error())
				return err
			}
			out, err := console.New(os.Stderr, cmp.Or(request.LogFormat, "text"))
			if err != nil {
				return failure.Usage.Mark(err)
			}
			// A job must not die half done because its log was piped to head.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
			if request.OwnJob != "" {
				context.AfterFunc(ctx, func() { leaveBeforeTheKill(ctx, out.Logger) })
			}
			r := &jobRun{request: request, out: out}
			outcome, err := r.run(ctx, connect)
			return r.report(outcome, err)
		},
	}
}

// jobRun is one coordinator run, from its request to its last lines.
type jobRun struct {
	*request
	out     *console.Console
	job     coordinator.Job
	store   store.Store
	cluster runner.Cluster
	// rerun is a command that repeats a scheduled run.
	rerun string
}

func (r *jobRun) run(ctx context.Context, connect runner.Connect) (outcome coordinator.Outcome, err error) {
	defer r.out.EndProgress()
	if r.job, err = r.newJob(r.out.Logger); err != nil {
		return outcome, err
	}
	previewLines, err := number("-preview", r.Preview, 0, 0, math.MaxInt32)
	if err != nil {
		return outcome, err
	}
	if r.store, r.job.Base, err = r.open(); err != nil {
		return outcome, err
	}
	if r.job.Runner == kubernetesRunner || r.OwnJob != "" {
		if r.cluster, err = r.connect(ctx, connect); err != nil {
			return outcome, err
		}
		defer func() {
			if err := r.cluster.Close(); err != nil {
				r.out.Warn(err.Error())
			}
		}()
	}
	at, err := r.identify()
	if err != nil {
		return outcome, err
	}
	if err := r.locate(&r.job, at, r.out.Logger); err != nil {
		return outcome, err
	}
	tasks, stop, err := r.startRunner()
	if err != nil {
		return outcome, err
	}
	defer stop()

	c := coordinator.Coordinator{Store: r.store, Runner: tasks, Log: r.out.Logger, Show: r.out.Progress, Patience: coordinator.DefaultPatience}
	if outcome, err = c.Run(ctx, r.job); err == nil && previewLines > 0 && !r.DryRun {
		r.preview(ctx, previewLines)
	}
	return outcome, err
}

// identify names the run and returns its time. In a pod both come from the Job, so that a successor has the same.
func (r *jobRun) identify() (time.Time, error) {
	at := time.Now().UTC()
	if r.cluster == nil || r.cluster.OwnJob() == nil {
		r.job.Run = protocol.RunID(at, protocol.NewID())
		return parseTime(r.Time, at)
	}
	own := r.cluster.OwnJob()
	r.job.Run, r.job.Replaceable, r.job.NoSuccessor = protocol.RunID(own.Created, own.UID), true, own.End
	at, err := parseTime(r.Time, cmp.Or(own.Scheduled, own.Created.UTC()))
	if err == nil {
		r.rerun = own.RerunCommand(at)
	}
	return at, err
}

func (r *jobRun) startRunner() (_ runner.Runner, stop func(), err error) {
	if r.job.Runner == localRunner {
		if err := checkProgram(r.job.Program, runtime.GOOS, runtime.GOARCH); err != nil {
			return nil, nil, err
		}
		tasks, err := startLocalTasks(r.job.Parallelism, false)
		if err != nil {
			return nil, nil, err
		}
		// The number of maps is not known yet.
		tasks.processes.Prepare(min(max(r.job.Reducers, 1), r.job.Parallelism))
		return tasks, tasks.stop, nil
	}
	r.out.Info("Running tasks on " + r.cluster.Describe())
	r.job.Image = r.cluster.Image()
	// The other half is left to scripts and to the job's own code.
	if limit := r.cluster.MemoryLimit(); r.Memory == "" && limit > 0 {
		r.job.Memory = limit / 2
	}
	return r.cluster, func() {}, cmp.Or(checkShared(r.cluster, r.job), checkProgram(r.job.Program, "linux", ""))
}

// report ends the log: with the counters, or with the cause and what to do.
func (r *jobRun) report(outcome coordinator.Outcome, err error) error {
	switch {
	case err == nil && r.DryRun:
		r.out.Info("Dry run: nothing was written to " + r.job.Output.String())
		return nil
	case err == nil:
		r.out.Info(fmt.Sprintf("Job %s completed successfully", r.job.Run))
		r.out.Info("Output directory: " + r.job.Output.String())
		r.out.Counters(outcome.Counters)
		tellKubernetes(fmt.Sprintf("Job %s completed successfully\nOutput directory: %s\n%s", r.job.Run, r.job.Output, outcome.Counters))
		return nil
	}

	message := err.Error()
	if outcome.HandedOver {
		message = fmt.Sprintf("Leaving run %s to the next coordinator: %s", r.job.Run, message)
		r.out.Info(message)
		tellKubernetes(message)
		return shownError{err}
	}
	if outcome.Counters != nil {
		if failure.KindOf(err) != failure.Usage {
			r.out.Counters(outcome.Counters)
		}
		message = fmt.Sprintf("Job %s failed: %s", r.job.Run, message)
	}
	r.out.Error(message)
	if task := outcome.FailedTask; task != nil {
		args := shellescape.QuoteCommand(append(r.bucketFlags(), r.job.Output.String(), task.String()))
		r.out.Info("See the task's log with: coordinator logs " + args)
		r.out.Info("Run it again on this machine with: coordinator replay " + args)
	}
	if r.rerun != "" {
		r.out.Info("Run the job again for the same time with: " + r.rerun)
	}
	tellKubernetes(console.Clean(message))
	return shownError{err}
}

func (r *jobRun) bucketFlags() (flags []string) {
	for _, bucket := range r.Buckets {
		flags = append(flags, "-bucket", bucket)
	}
	return flags
}
