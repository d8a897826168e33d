package kube

import (
	"context"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/runner"
)

// Start does not wait out an outage or a quota: the patrol sends the Job again,
// and meanwhile the coordinator can show why.
func (c *cluster) Start(ctx context.Context, spec runner.Round) error {
	return c.send(ctx, c.track(spec), c.newJob(spec, time.Now()))
}

func (c *cluster) Adopt(ctx context.Context, spec runner.Round) error {
	job, err := c.api.awaitJob(ctx, c.jobName(spec.ID))
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("adopt Job %s: %w", c.jobName(spec.ID), err)
	}
	r := c.track(spec)
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case err != nil:
		r.loseJob()
	case job.Labels[coordinatorLabel] != c.id:
		r.loseAll("its coordinator is gone")
	default:
		for _, object := range c.watches.pods.GetStore().List() {
			if pod, ok := object.(*corev1.Pod); ok && pod.Labels[roundLabel] == spec.ID {
				r.observePod(pod, false)
			}
		}
	}
	return nil
}

// Kill leaves the work to the patrol, since the attempt may have no pod yet.
func (c *cluster) Kill(_ context.Context, id string, task int) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if r := c.rounds[id]; r != nil {
		if index, found := slices.BinarySearch(r.Tasks, task); found {
			r.attempts[index].unwanted = true
		}
	}
	return nil
}

// Release keeps a Job that will go with its owner, so that kubectl logs works
// until then, unless its pods would not end by themselves.
func (c *cluster) Release(ctx context.Context, id string) error {
	if r := c.forget(id); c.own == nil || r != nil && r.lingers() {
		c.discard(ctx, c.jobName(id))
	}
	return nil
}

func (c *cluster) Stop(ctx context.Context, id string) error {
	c.forget(id)
	c.discard(ctx, c.jobName(id))
	return nil
}

func (c *cluster) track(spec runner.Round) *round {
	r := &round{
		Round:    spec,
		name:     c.jobName(spec.ID),
		attempts: make([]attempt, len(spec.Tasks)),
		emit:     c.events.Put,
		changed:  time.Now(),
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.rounds[spec.ID] = r
	return r
}

func (c *cluster) forget(id string) *round {
	c.mu.Lock()
	defer c.mu.Unlock()
	r := c.rounds[id]
	delete(c.rounds, id)
	c.progressed = time.Now()
	return r
}

// send tries once to create a round's Job. It fails only if trying again cannot help.
func (c *cluster) send(ctx context.Context, r *round, job *batchv1.Job) error {
	var created batchv1.Job
	err := c.api.jobs.create(ctx, job, &created)
	switch {
	case apierrors.IsAlreadyExists(err): // The answer to an earlier try was lost.
		err = nil
	case err == nil && created.Spec.BackoffLimitPerIndex == nil:
		return failure.Usage.Errorf("%s ignores backoffLimitPerIndex; tasks need Kubernetes 1.33 or later", c.api.where)
	case err != nil && (ctx.Err() != nil || !isOutage(err) && !isRefusal(err)):
		return fmt.Errorf("create Job %s: %w", job.Name, c.api.explain(err))
	}

	c.noteAnswer(err)
	c.mu.Lock()
	r.unsent, r.obstacle = nil, obstacle{}
	if err != nil {
		r.unsent, r.obstacle = job, obstacle{"a task Job cannot be created", c.api.explain(err).Error()}
	}
	stopped := c.rounds[r.ID] != r
	c.mu.Unlock()
	if stopped && err == nil {
		c.discard(ctx, job.Name)
	}
	return nil
}
