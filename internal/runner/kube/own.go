package kube

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/runner"
)

func (c *cluster) OwnJob() *runner.OwnJob {
	if c.own == nil {
		return nil
	}
	// A Job that was not scheduled has no such annotation, and gets the zero time.
	scheduled, _ := time.Parse(time.RFC3339, c.own.Annotations[batchv1.CronJobScheduledTimestampAnnotation])
	return &runner.OwnJob{
		UID:          string(c.own.UID),
		Created:      c.own.CreationTimestamp.UTC(),
		Scheduled:    scheduled,
		RerunCommand: func(at time.Time) string { return rerunCommand(c.own, at) },
		End:          sync.OnceValue(c.ownEnd),
	}
}

// ownEnd takes an API server that is away for a sign that the Job goes on.
func (c *cluster) ownEnd() string {
	const limit = 3 * time.Second
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	var job batchv1.Job
	switch err := c.api.jobs.get(ctx, c.own.Name, &job); {
	case isOutage(err):
		return ""
	// Uninstalling a release also takes away the right to ask.
	case err != nil || job.UID != c.own.UID || job.DeletionTimestamp != nil:
		return "its Job was deleted"
	}
	// The Job controller deletes the pods before it says why.
	if deadline, ok := deadlineOf(&job); ok && time.Until(deadline) < time.Second {
		return "its Job ran past activeDeadlineSeconds"
	}
	return ""
}

// deadlineOf returns when Kubernetes will end a running Job.
func deadlineOf(job *batchv1.Job) (_ time.Time, ok bool) {
	if job.Spec.ActiveDeadlineSeconds == nil || job.Status.StartTime == nil {
		return time.Time{}, false
	}
	return job.Status.StartTime.Add(time.Duration(*job.Spec.ActiveDeadlineSeconds) * time.Second), true
}

// rerunCommand makes a Job from the CronJob as it is by then, so that a fix takes effect.
func rerunCommand(job *batchv1.Job, at time.Time) string {
	owner := metav1.GetControllerOf(job)
	if owner == nil || owner.Kind != "CronJob" {
		return ""
	}
	name := shorten(owner.Name, 50) + "-rerun-" + protocol.NewID()[:5]
	return fmt.Sprintf("kubectl -n %[1]s create job %[2]s --from=cronjob/%[3]s --dry-run=client -o yaml"+
		" | kubectl set env --local -f - -o yaml MR_TIME=%[4]s | kubectl -n %[1]s create -f -",
		job.Namespace, name, owner.Name, at.Format(time.RFC3339))
}

// ownContainer returns the container named coordinator, or else the first.
func ownContainer(job *batchv1.Job) *corev1.Container {
	containers := job.Spec.Template.Spec.Containers
	i := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == "coordinator" })
	return &containers[max(i, 0)]
}
