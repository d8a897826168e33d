package kube

import (
	"context"
	"errors"
	"sync"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/kubereduce/kubereduce/internal/runner"
)

// watches hold this coordinator's Jobs and pods as last seen.
type watches struct {
	jobs, pods cache.SharedInformer
	// podsSeen reports whether every pod that existed at the start has been observed.
	podsSeen func() bool
}

func (c *cluster) watch(ctx context.Context) error {
	ours := coordinatorLabel + "=" + c.id
	c.watches.jobs = c.api.jobs.informer(ours, &batchv1.Job{})
	c.watches.pods = c.api.pods.informer(ours, &corev1.Pod{})
	_, jobsErr := c.watches.jobs.AddEventHandler(handler(&c.mu, c.jobChanged))
	pods, podsErr := c.watches.pods.AddEventHandler(handler(&c.mu, c.podChanged))
	if err := errors.Join(jobsErr, podsErr, c.watches.pods.SetTransform(trimPod)); err != nil {
		return err
	}
	c.watches.podsSeen = pods.HasSynced
	for _, informer := range []cache.SharedInformer{c.watches.jobs, c.watches.pods} {
		if err := informer.SetWatchErrorHandler(c.watchFailed); err != nil {
			return err
		}
		// Close does not wait for these: one that is backing off can take half a minute to notice.
		go informer.RunWithContext(ctx)
	}
	return nil
}

func (c *cluster) jobChanged(job *batchv1.Job, gone bool) {
	if r := c.rounds[job.Labels[roundLabel]]; r != nil && gone {
		r.loseJob()
	}
}

func (c *cluster) podChanged(pod *corev1.Pod, gone bool) {
	c.endOutage()
	c.proven = c.proven || pod.Status.Phase == corev1.PodRunning || pod.Status.Phase == corev1.PodSucceeded
	// The round may have been released: a task that is evicted reports an interruption before its pod says why.
	if err := assess(pod).fatal; err != nil {
		c.events.Put(runner.Event{Kind: runner.Fatal, Err: err})
	}
	if r := c.rounds[pod.Labels[roundLabel]]; r != nil {
		r.observePod(pod, gone)
	}
}

// handler calls observe, under the lock, for each change to an object.
func handler[T any](mu *sync.Mutex, observe func(object T, gone bool)) cache.ResourceEventHandler {
	handle := func(changed any, gone bool) {
		if missed, ok := changed.(cache.DeletedFinalStateUnknown); ok {
			changed = missed.Obj
		}
		if object, ok := changed.(T); ok {
			mu.Lock()
			defer mu.Unlock()
			observe(object, gone)
		}
	}
	return cache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { handle(object, false) },
		UpdateFunc: func(_, object any) { handle(object, false) },
		DeleteFunc: func(object any) { handle(object, true) },
	}
}

// trimPod drops the bulk of a pod, since a run keeps thousands.
func trimPod(object any) (any, error) {
	if pod, ok := object.(*corev1.Pod); ok {
		pod.ManagedFields = nil
		pod.Spec = corev1.PodSpec{NodeName: pod.Spec.NodeName, Containers: make([]corev1.Container, len(pod.Spec.Containers))}
	}
	return object, nil
}

// watchFailed reports a missing permission. The informers get over anything else by themselves.
func (c *cluster) watchFailed(_ *cache.Reflector, err error) {
	if !isRefusal(err) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.blind = c.api.explain(err)
	c.noticeOnce("watch", c.blind.Error())
}
