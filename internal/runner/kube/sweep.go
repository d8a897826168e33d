package kube

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// sweepGrace is the seconds that a swept pod gets to store its log, and its sidecars to flush.
const sweepGrace = 10

// sweep deletes the pods that hold a slot of their Job to no purpose.
func (c *cluster) sweep(ctx context.Context) {
	for _, name := range c.uselessPods() {
		err := c.api.pods.delete(ctx, name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(sweepGrace))})
		if err != nil && !apierrors.IsNotFound(err) {
			c.noticeRefusal(err)
			return
		}
	}
}

func (c *cluster) uselessPods() (names []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, object := range c.watches.pods.GetStore().List() {
		pod, ok := object.(*corev1.Pod)
		if !ok || pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
			continue
		}
		r := c.rounds[pod.Labels[roundLabel]]
		if r == nil {
			continue
		}
		index, ok := r.indexOf(pod)
		if !ok {
			continue
		}
		a := &r.attempts[index]
		if c.stuckOnItsNode(r, a) {
			a.unwanted = true
			r.advance(index, verdict{stage: lost, text: fmt.Sprintf("pod %s did not start on node %s", pod.Name, pod.Spec.NodeName)})
		}
		if a.unwanted || a.stage.over() && hasSidecar(pod) {
			names = append(names, pod.Name)
		}
	}
	return names
}

// stuckOnItsNode reports whether a pod is long overdue although others like it have started.
// A task gets one such fresh start, so that the start timeout still ends a run that cannot go on.
func (c *cluster) stuckOnItsNode(r *round, a *attempt) bool {
	return c.proven && r.Try == 0 && a.stage == waiting && !a.placed.IsZero() && time.Since(a.placed) > c.startTimeout/5
}

// hasSidecar ignores native sidecars, which the kubelet ends by itself.
func hasSidecar(pod *corev1.Pod) bool { return len(pod.Spec.Containers) > 1 }
