package kube

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// lastDiscardLimit is how long a coordinator that is leaving waits to delete its Jobs.
const lastDiscardLimit = 10 * time.Second

// discard deletes a Job, now or once the API server allows. The run need not wait for that.
func (c *cluster) discard(ctx context.Context, job string) {
	c.mu.Lock()
	c.discarded[job] = true
	c.mu.Unlock()
	c.noticeRefusal(c.deleteDiscarded(ctx))
}

// deleteDiscarded tries once to delete the discarded Jobs.
func (c *cluster) deleteDiscarded(ctx context.Context) error {
	// Without a policy a Job's pods would be left running.
	options := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}
	for _, job := range c.discardedJobs() {
		if err := c.api.jobs.delete(ctx, job, options); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
		c.mu.Lock()
		delete(c.discarded, job)
		c.mu.Unlock()
	}
	return nil
}

func (c *cluster) discardedJobs() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Sorted(maps.Keys(c.discarded))
}

func (c *cluster) finishDiscarding() error {
	ctx, cancel := context.WithTimeoutCause(context.Background(), lastDiscardLimit, errors.New("gave up"))
	defer cancel()
	if err := c.api.retry(ctx, func() error { return c.deleteDiscarded(ctx) }); err != nil {
		return fmt.Errorf("the Jobs %v in namespace %s could not be deleted: %w", c.discardedJobs(), c.api.namespace, err)
	}
	return nil
}
