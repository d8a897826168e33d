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
	// old is the files in the output that publishing replaces.
	old []store.Object
	// publicationFiles is every publish record, which a success makes obsolete.
	publicationFiles []store.Object
	tasks            *ledger
	counters         counters.Set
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
		err = failure.Interrupted.Mark(context.Cause(ctx))
	}
	return Outcome{Counters: r.counters, FailedTask: failedTask(err)}, err
}

func (r *run) run(ctx context.Context) (err error) {
	if r.options, err = optionsOf(r.job); err != nil {
		return err
	}
	if done, err := r.finishedEarlier(ctx); done || err != nil {
		return err
	}
	// All that can be refused without writing is, so that a mistake leaves nothing behind.
	var draft *draft
	if r.counters == nil {
		if err := r.checkOutputEarly(ctx); err != nil {
			return err
		}
		if draft, err = r.draft(ctx); err != nil || r.job.DryRun {
			return err
		}
	}

	ctx, lose := context.WithCancelCause(ctx)
	defer lose(nil)
	if r.owner, err = r.claim(ctx, lose); err != nil {
		return err
	}
	defer r.owner.release(ctx)

	if err = r.runAsOwner(ctx, draft); err != nil {
		err = cmp.Or(context.Cause(ctx), err)
		r.fail(ctx, err)
		return err
	}
	r.cleanUp(ctx)
	return nil
}

func (r *run) runAsOwner(ctx context.Context, draft *draft) error {
	past, err := r.takeOver(ctx, draft)
	if err != nil || past.finished {
		return err
	}
	if r.plan = past.plan; r.plan == nil {
		if err := r.storePlan(ctx, draft); err != nil {
			return err
		}
	}
	s, err := r.newSupervisor(ctx, past.plan != nil)
	if err != nil {
		return err
	}

	if len(past.publications) > 0 {
		if err := r.publishAgain(ctx, past.publications); !errors.Is(err, store.ErrRevoked) {
			return err
		}
		if err := r.revokeStaged(ctx, r.plan.ID, everyTicket); err != nil {
			return err
		}
		if s, err = r.newSupervisor(ctx, true); err != nil {
			return err
		}
	}

	if err := s.supervise(ctx); err != nil {
		return err
	}
	r.counters = r.tasks.counters()
	if r.job.Require != nil {
		if err := r.job.Require(r.counters); err != nil {
			return err
		}
	}
	return r.publish(ctx, r.tasks.parts())
}

// fail leaves a failed run's account, and keeps its maps for -resume and replay.
func (r *run) fail(ctx context.Context, cause error) {
	if r.plan == nil || r.handsOver(ctx) {
		return
	}
	state := protocol.Failed
	if ctx.Err() != nil {
		state = protocol.Killed
	}
	ctx, cancel := closingContext(ctx)
	defer cancel()
	if err := r.owner.check(ctx); err != nil {
		return // what is there may be a successor's by now
	}
	if r.tasks != nil {
		r.counters = r.tasks.counters()
	}
	if err := errors.Join(r.revokeStaged(ctx, r.plan.ID, everyTicket), r.storeRecord(ctx, state, cause), r.pruneLogs(ctx)); err != nil {
		r.Log.Warn(fmt.Sprintf("Could not tidy up after the failure: %v", err))
	}
}

// handsOver reports whether this coordinator was stopped, and so should leave the run as it is for its successor.
func (r *run) handsOver(ctx context.Context) bool { return r.job.Replaceable && ctx.Err() != nil }

// closingContext lets tidying go on for a while after ctx has ended.
func closingContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 2*DefaultPatience)
}
