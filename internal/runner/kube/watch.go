package kube

import (
	"context"
	"errors"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

// watches hold this coordinator's Jobs and pods as last seen.
type watches struct {
	jobs, pods cache.SharedInformer
	// podsSeen reports whether every pod that existed at the start has been observed.
	podsSeen func() bool
}

func (c *cluster) watch(ctx context.Context) error {
	c.watches.jobs = c.informer(c.api.batch, "jobs", &batchv1.Job{})
	c.watches.pods = c.informer(c.api.core, "pods", &corev1.Pod{})
	_, jobsErr := c.watches.jobs.AddEventHandler(handler(c, func(r *round, _ *batchv1.Job, gone bool) {
		if gone {
			r.loseJob()
		}
	}))
	pods, podsErr := c.watches.pods.AddEventHandler(handler(c, func(r *round, pod *corev1.Pod, gone bool) {
		c.proven = c.proven || pod.Status.Phase == corev1.PodRunning || pod.Status.Phase == corev1.PodSucceeded
		r.observePod(pod, gone)
	}))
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

func (c *cluster) informer(client rest.Interface, resource string, example runtime.Object) cache.SharedInformer {
	source := cache.NewFilteredListWatchFromClient(client, resource, c.api.namespace, func(options *metav1.ListOptions) {
		options.LabelSelector = coordinatorLabel + "=" + c.id
	})
	return cache.NewSharedInformer(source, example, 0)
}

// handler calls observe, under the lock, for each change to an object of a tracked round.
func handler[T metav1.Object](c *cluster, observe func(r *round, object T, gone bool)) cache.ResourceEventHandler {
	handle := func(changed any, gone bool) {
		if missed, ok := changed.(cache.DeletedFinalStateUnknown); ok {
			changed = missed.Obj
		}
		object, ok := changed.(T)
		if !ok {
			return
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		if r := c.rounds[object.GetLabels()[roundLabel]]; r != nil {
			observe(r, object, gone)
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
