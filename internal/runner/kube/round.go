package kube

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/runner"
)

// round turns what is seen of one Job and its pods into events, each at most once.
type round struct {
	runner.Round
	name     string
	attempts []attempt
	emit     func(runner.Event)

	// unsent is the Job until the API server has taken it.
	unsent *batchv1.Job
	// changed is when an attempt last moved on, and asked when the API was last asked why none does.
	changed, asked time.Time
	obstacle       obstacle
	sidecars       bool
}

type attempt struct {
	stage stage
	pod   types.UID
	// explained means that the pod's status says why it waits.
	explained bool
	// placed is when the pod was first seen on a node.
	placed   time.Time
	unwanted bool
}

// advance moves the attempt at an index on, never back.
func (r *round) advance(index int, v verdict) {
	a := &r.attempts[index]
	if a.stage.over() || v.stage <= a.stage {
		return
	}
	a.stage, r.changed = v.stage, time.Now()
	event := runner.Event{Round: r.ID, Task: r.Tasks[index], Text: v.text}
	switch v.stage {
	case unborn, waiting:
		return
	case running:
		event.Kind, r.obstacle = runner.Started, obstacle{}
	case ended:
		event.Kind = runner.Ended
	case lost:
		event.Kind = runner.Lost
	}
	r.emit(event)
}

func (r *round) indexOf(pod *corev1.Pod) (index int, ok bool) {
	index, err := strconv.Atoi(pod.Annotations[batchv1.JobCompletionIndexAnnotation])
	return index, err == nil && index >= 0 && index < len(r.attempts)
}

func (r *round) observePod(pod *corev1.Pod, gone bool) {
	index, ok := r.indexOf(pod)
	if !ok {
		return
	}
	v := assess(pod)
	if gone && !v.stage.over() {
		v = deleted(pod)
	}
	r.sidecars = r.sidecars || hasSidecar(pod)
	a := &r.attempts[index]
	if a.pod, a.explained = pod.UID, v.obstacle.cause != ""; a.explained {
		r.obstacle = v.obstacle
	}
	if a.placed.IsZero() && pod.Spec.NodeName != "" {
		a.placed = time.Now()
	}
	r.advance(index, v)
}

// observeJob settles the attempts whose pods came and went unseen, or will never come.
func (r *round) observeJob(job *batchv1.Job) {
	if job.DeletionTimestamp != nil {
		r.loseJob()
		return
	}
	r.settleUnseen(job.Status.CompletedIndexes, verdict{stage: ended, text: "its pod exited with status 0"})
	if failed := job.Status.FailedIndexes; failed != nil {
		r.settleUnseen(*failed, verdict{stage: lost, text: "its pod is gone"})
	}
	for _, c := range job.Status.Conditions {
		switch {
		case c.Status != corev1.ConditionTrue:
		case c.Type == batchv1.JobSuspended:
			r.obstacle = obstacle{cause: "a task Job is suspended, as by a queueing system"}
		case c.Type == batchv1.JobFailed && c.Reason != batchv1.JobReasonFailedIndexes:
			r.loseAll(fmt.Sprintf("Job %s failed: %s", r.name, c.Message))
		}
	}
}

func (r *round) settleUnseen(indexes string, v verdict) {
	var list protocol.TaskList // Kubernetes writes its lists the same way.
	if list.UnmarshalText([]byte(indexes)) != nil {
		return
	}
	for _, index := range list {
		if index < len(r.attempts) && r.attempts[index].stage == unborn {
			r.advance(index, v)
		}
	}
}

func (r *round) loseJob() { r.loseAll(fmt.Sprintf("Job %s was deleted", r.name)) }

func (r *round) loseAll(why string) {
	for index := range r.attempts {
		r.advance(index, verdict{stage: lost, text: why})
	}
}

func (r *round) count(s stage) (n int) {
	for _, a := range r.attempts {
		if a.stage == s {
			n++
		}
	}
	return n
}

// lingers reports whether a pod of the round may never end unless it is deleted.
func (r *round) lingers() bool {
	return r.sidecars || slices.ContainsFunc(r.attempts, func(a attempt) bool { return a.unwanted })
}

// wantsPods reports whether a task is yet to start.
func (r *round) wantsPods() bool { return r.count(unborn)+r.count(waiting) > 0 }

// suspect returns the object whose events may tell why the round waits, if it does and nothing else tells.
func (r *round) suspect(job types.UID) types.UID {
	for _, a := range r.attempts {
		if a.stage == waiting && !a.explained {
			return a.pod
		}
	}
	if r.count(unborn) > 0 && r.count(waiting)+r.count(running) < r.Parallelism {
		return job
	}
	return ""
}
