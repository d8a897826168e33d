package kube

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/runner"
)

func TestEveryTaskEndsOnce(t *testing.T) {
	var got []string
	kinds := map[runner.EventKind]string{runner.Started: "started", runner.Ended: "ended", runner.Lost: "lost"}
	r := &round{
		Round:    runner.Round{Assignment: protocol.Assignment{Round: protocol.Round{Tasks: []int{10, 11, 12, 13, 14, 15}}}},
		attempts: make([]attempt, 6),
		emit:     func(event runner.Event) { got = append(got, fmt.Sprint(kinds[event.Kind], " ", event.Task)) },
	}
	observe := func(index int, state string, gone bool) {
		r.observePod(parse[corev1.Pod](t, fmt.Sprintf(`
metadata: {annotations: {batch.kubernetes.io/job-completion-index: "%d"}}
status: {containerStatuses: [{name: task, state: {%s}}]}`, index, state)), gone)
	}
	observe(0, "running: {}", false)
	observe(0, "running: {}", false)
	observe(1, "running: {}", false)
	observe(2, "running: {}", true)
	observe(6, "running: {}", false)
	// The Job's status may be ahead of its pods', and they know better how an attempt ended.
	r.observeJob(parse[batchv1.Job](t, `status: {completedIndexes: "3", failedIndexes: "0,2,4"}`))
	observe(0, "terminated: {exitCode: 1}", false)
	observe(0, "terminated: {exitCode: 1}", true)
	r.loseJob()

	want := []string{"started 10", "started 11", "lost 12", "ended 13", "lost 14", "ended 10", "lost 11", "lost 15"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("events (-want +got):\n%s", diff)
	}
}
