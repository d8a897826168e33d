package coordinator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kubereduce/kubereduce/internal/conf"
	"github.com/kubereduce/kubereduce/internal/counters"
	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/parallel"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/store"
	"github.com/kubereduce/kubereduce/internal/task"
)

// run is the state of one coordinator's work on a job.
type run struct {
	*Coordinator
	job     Job
	options options
	output  protocol.Output
	started time.Time

	owner *owner
	plan  *protocol.Plan
	// publications are the publish records, and plans the folders, that a success makes obsolete.
	publications []publication
	plans        []string
	tasks        *ledger
	counters     counters.Set
}

// options are the job options that the coordinator acts on.
type options struct {
	task.Options
	attempts    map[protocol.Phase]int
	backups     map[protocol.Phase]bool
	markSuccess bool
}

func optionsOf(job Job) (options, error) {
	const hadoopAttempts, mostAttempts = 4, 1000
	taskOptions, err := task.OptionsOf(job.Name, job.Conf)
	reader := job.Conf.Reader()
	o := options{
		Options: taskOptions,
		attempts: map[protocol.Phase]int{
			protocol.Map:    reader.Int(conf.MapAttempts, hadoopAttempts, 1, mostAttempts),
			protocol.Reduce: reader.Int(conf.ReduceAttempts, hadoopAttempts, 1, mostAttempts),
		},
		backups: map[protocol.Phase]bool{
			protocol.Map:    reader.Bool(conf.MapSpeculative, true),
			protocol.Reduce: reader.Bool(conf.ReduceSpeculative, true),
		},
		markSuccess: reader.Bool(conf.MarkSuccess, true),
	}
	if job.Reducers < 0 || job.Reducers > protocol.MaxTasks {
		err = errors.Join(err, failure.Usage.Errorf("%d reducers were asked for, and the limit is %d", job.Reducers, protocol.MaxTasks))
	}
	return o, errors.Join(err, reader.Err(), job.Conf.Check())
}

// Run runs a job to its end, or until ctx ends.
func (c *Coordinator) Run(ctx context.Context, job Job) (Outcome, error) {
	r := &run{Coordinator: c, job: job, output: protocol.Output{Location: job.Output}, started: time.Now()}
	err := r.run(ctx)
	if err != nil && ctx.Err() != nil {
		err = failure.Interrupted.Mark(r.whyStopped(ctx))
	} else if err != nil {
		// What was in the way may be this very run, which its predecessor has completed meanwhile.
		if finished, _ := r.loadOwnSuccess(ctx); finished {
			err = nil
		}
	}
	return Outcome{Counters: r.counters, FailedTask: failedTask(err), HandedOver: err != nil && r.handsOver(ctx)}, err
}

func (r *run) run(ctx context.Context) (err error) {
	if r.options, err = optionsOf(r.job); err != nil {
		return err
	}
	if err := r.checkHomes(); err != nil {
		return err
	}
	finished, err := r.loadOwnSuccess(ctx)
	if err != nil {
		return err
	}
	var draft *draft
	if finished {
		if untidy, err := r.needsTidying(ctx); !untidy || err != nil {
			return err
		}
	} else if draft, err = r.prepare(ctx); err != nil || r.job.DryRun {
		return err
	}

	ctx, lose := context.WithCancelCause(ctx)
	defer lose(nil)
	if r.owner, err = r.claim(ctx, lose); err != nil {
		return err
	}
	defer r.owner.release(ctx)

	if err = r.runAsOwner(ctx, draft); err != nil {
		return r.fail(ctx, err)
	}
	r.cleanUp(ctx)
	return nil
}

// prepare refuses all that can be refused without writing, so that a mistake leaves nothing behind.
func (r *run) prepare(ctx context.Context) (d *draft, err error) {
	var draftErr error // It waits its turn, so that the same mistakes always get the same message.
	err = parallel.Do(ctx, r.checkOutputEarly, func(ctx context.Context) error {
		d, draftErr = r.draft(ctx)
		return nil
	})
	if err = cmp.Or(err, draftErr); err == nil && d != nil {
		r.Log.Info(d.summary())
	}
	return d, err
}

func (r *run) runAsOwner(ctx context.Context, draft *draft) error {
	past, err := r.takeOver(ctx, draft)
	if err != nil || past.finished {
		return err
	}
	if err := r.probeLogs(ctx); err != nil {
		return err
	}
	if r.plan = past.plan; r.plan == nil {
		if err := r.storePlan(ctx, draft); err != nil {
			return err
		}
	}
	r.plans = []string{r.plan.ID}
	if err := r.complete(ctx, past.plan != nil); !errors.Is(err, store.ErrRevoked) {
		return err
	}
	if err := r.owner.check(ctx); err != nil {
		return err
	}
	r.Log.Warn("A staged part is gone; making the unpublished parts again")
	if err := r.revokeStaged(ctx, r.plan.ID, everyTicket); err != nil {
		return err
	}
	return r.complete(ctx, true)
}

// complete runs the tasks that have no result, and publishes.
func (r *run) complete(ctx context.Context, continuing bool) error {
	s, err := r.newSupervisor(ctx, continuing)
	if err != nil {
		return err
	}
	if err := s.supervise(ctx); err != nil {
		return err
	}
	r.counters = r.tasks.counters()
	if err := r.options.Limits.Check(r.counters); err != nil {
		return err
	}
	if r.job.Require != nil {
		if err := r.job.Require(r.counters); err != nil {
			return err
		}
	}
	return r.publish(ctx, r.tasks.parts())
}

// handsOver reports whether this coordinator was stopped, and so should leave the run as it is for its successor.
func (r *run) handsOver(ctx context.Context) bool {
	return r.job.Replaceable && ctx.Err() != nil && r.noSuccessor() == ""
}

// whyStopped returns the cause of ctx's end, or nil.
func (r *run) whyStopped(ctx context.Context) error {
	cause := context.Cause(ctx)
	if cause != nil && r.noSuccessor() != "" {
		return fmt.Errorf("%w, because %s", cause, r.noSuccessor())
	}
	return cause
}

func (r *run) noSuccessor() string {
	if r.job.NoSuccessor == nil {
		return ""
	}
	return r.job.NoSuccessor()
}

// closingContext lets tidying go on for a while after ctx has ended.
func closingContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 2*DefaultPatience)
}
