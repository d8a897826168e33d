package kube

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/runner"
)

const (
	patrolInterval = time.Second
	// patience is how long a round may stand still before the API is asked why.
	patience = 3 * time.Second
)

// patrol looks for what no watch announces: things that fail to happen.
func (c *cluster) patrol(ctx context.Context) {
	ticker := time.NewTicker(patrolInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		c.mu.Lock()
		rounds := slices.Collect(maps.Values(c.rounds))
		c.mu.Unlock()
		for _, r := range rounds {
			if request := c.inspect(r); request != nil {
				request(ctx)
			}
		}
		c.sweep(ctx)
		c.noticeRefusal(c.deleteDiscarded(ctx))
		c.checkProgress(time.Now())
	}
}

// inspect compares a round with its Job. It returns the request that is due, if any, to be made without the lock.
func (c *cluster) inspect(r *round) func(context.Context) {
	c.mu.Lock()
	defer c.mu.Unlock()
	cached, _, _ := c.watches.jobs.GetStore().GetByKey(c.api.namespace + "/" + r.name)
	job, known := cached.(*batchv1.Job)
	if known && c.watches.podsSeen() {
		r.observeJob(job)
	}
	// The longer nothing changes, the less often it is worth asking.
	still := time.Since(r.changed)
	if still < patience || time.Since(r.asked) < min(max(patience, still/4), 5*patience) {
		return nil
	}
	r.asked = time.Now()

	if unsent := r.unsent; unsent != nil {
		return func(ctx context.Context) {
			if err := c.send(ctx, r, unsent); err != nil {
				c.events.Put(runner.Event{Kind: runner.Fatal, Err: err})
			}
		}
	}
	if !known {
		return func(ctx context.Context) { c.confirmJob(ctx, r) }
	}
	if suspect := r.suspect(job.UID); suspect != "" {
		return func(ctx context.Context) {
			warning, err := c.api.lastFailure(ctx, suspect)
			c.noteAnswer(err)
			c.noticeRefusal(err)
			if warning != nil {
				c.mu.Lock()
				defer c.mu.Unlock()
				r.obstacle = eventObstacle(warning)
			}
		}
	}
	return nil
}

// confirmJob finds out a Job that came and went while the watch was broken.
func (c *cluster) confirmJob(ctx context.Context, r *round) {
	err := c.api.jobs.get(ctx, r.name, new(batchv1.Job))
	if c.noteAnswer(err); apierrors.IsNotFound(err) {
		c.mu.Lock()
		defer c.mu.Unlock()
		r.loseJob()
	}
}

// noteAnswer keeps the time for which the API server is away from counting against the start timeout.
func (c *cluster) noteAnswer(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if isOutage(err) {
		c.outage = c.api.explain(err)
	} else {
		c.endOutage()
	}
}

// endOutage needs the caller to hold mu.
func (c *cluster) endOutage() {
	if c.outage != nil {
		c.outage, c.progressed = nil, time.Now()
	}
}

func (c *cluster) noticeRefusal(err error) {
	if isRefusal(err) {
		c.notice(c.api.explain(err).Error())
	}
}

// checkProgress shows why tasks wait, and ends the run once none has run for too long.
func (c *cluster) checkProgress(now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var stuck *round
	busy := false
	for _, r := range c.rounds {
		busy = busy || r.count(running) > 0
		if r.changed.After(c.progressed) {
			c.progressed = r.changed
		}
		if !r.wantsPods() {
			continue
		}
		if stuck == nil || r.obstacle.cause != "" {
			stuck = r
		}
		if r.obstacle.cause != "" {
			c.noticeOnce(string(r.Phase)+r.obstacle.cause, fmt.Sprintf("%s tasks are waiting, because %s", r.Phase, r.obstacle))
		}
	}
	if busy || stuck == nil {
		c.progressed = now
	} else if err := c.stalled(stuck, now.Sub(c.progressed)); err != nil {
		c.progressed = now
		c.events.Put(runner.Event{Kind: runner.Fatal, Err: err})
	}
}

// stalled returns the error that ends a run whose tasks have waited this long, or nil.
func (c *cluster) stalled(r *round, waited time.Duration) error {
	if c.outage != nil {
		if waited < outageLimit {
			return nil
		}
		return c.outage
	}
	if waited < c.startTimeout {
		return nil
	}
	why := fmt.Sprintf("; see kubectl -n %s describe job %s", c.api.namespace, r.name)
	switch {
	case r.obstacle.cause != "":
		why = ", because " + r.obstacle.String()
	case c.blind != nil:
		why = ", as far as can be seen: " + c.blind.Error()
	}
	return failure.Permanent.Errorf("no %s task could start for %s (-start-timeout)%s", r.Phase, c.startTimeout, why)
}
