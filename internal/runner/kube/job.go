package kube

import (
	"math"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubereduce/kubereduce/internal/runner"
)

// Labels on task Jobs and their pods.
const (
	coordinatorLabel = "kubereduce.io/coordinator"
	runLabel         = "kubereduce.io/run"
	phaseLabel       = "kubereduce.io/phase"
	roundLabel       = "kubereduce.io/round"
)

const (
	// maxPrefix leaves room in a pod's host name for a round's id and an index.
	maxPrefix = 32
	// orphanLifetime clears away the finished Jobs of a coordinator that was killed outside a pod.
	orphanLifetime = time.Hour
)

func (c *cluster) jobName(round string) string {
	if c.own == nil {
		return "kubereduce-" + round
	}
	return shorten(c.own.Name, maxPrefix) + "-" + round
}

// shorten makes an object's name into the start of a DNS label.
func shorten(name string, length int) string {
	return strings.TrimRight(strings.ReplaceAll(name[:min(len(name), length)], ".", "-"), "-")
}

// newJob builds the Job of a round.
func (c *cluster) newJob(round runner.Round, now time.Time) *batchv1.Job {
	template := c.template.DeepCopy()
	template.Labels = labels.Merge(template.Labels, labels.Set{
		coordinatorLabel: c.id,
		runLabel:         round.Run,
		phaseLabel:       string(round.Phase),
		roundLabel:       round.ID,
	})
	task := taskContainer(&template.Spec)
	for _, entry := range round.Env() {
		name, value, _ := strings.Cut(entry, "=")
		task.Env = slices.DeleteFunc(task.Env, func(v corev1.EnvVar) bool { return v.Name == name })
		// The kubelet expands $(NAME) and halves $$.
		task.Env = append(task.Env, corev1.EnvVar{Name: name, Value: strings.ReplaceAll(value, "$", "$$")})
	}

	job := &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{Name: c.jobName(round.ID), Labels: template.Labels},
		Spec: batchv1.JobSpec{
			CompletionMode: new(batchv1.IndexedCompletion),
			Completions:    new(int32(len(round.Tasks))),
			Parallelism:    new(int32(min(round.Parallelism, len(round.Tasks)))),
			// With no failure policy beside it, a pod that is being deleted frees its slot at once.
			BackoffLimitPerIndex: new(int32(0)),
			Template:             *template,
		},
	}
	if c.own == nil {
		job.Spec.TTLSecondsAfterFinished = new(int32(orphanLifetime.Seconds()))
		return job
	}
	job.OwnerReferences = []metav1.OwnerReference{{APIVersion: "batch/v1", Kind: "Job", Name: c.own.Name, UID: c.own.UID}}
	// An owner that fails at its deadline does not stop what it owns.
	if deadline, ok := deadlineOf(c.own); ok {
		job.Spec.ActiveDeadlineSeconds = new(max(1, int64(math.Ceil(deadline.Sub(now).Seconds()))))
	}
	return job
}
