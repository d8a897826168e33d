package kube

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	object := new(T)
	if err := yaml.UnmarshalStrict([]byte(text), object); err != nil {
		t.Fatal(err)
	}
	return object
}

// These are the statuses that a test cluster cannot be made to produce.
func TestAssess(t *testing.T) {
	const disrupted = `conditions: [{type: DisruptionTarget, status: "True", message: low on memory}]`
	exit := func(fields string) string {
		return `containerStatuses: [{name: task, state: {terminated: {` + fields + `}}}]`
	}
	for name, c := range map[string]struct {
		status string
		stage  stage
		text   string
	}{
		"out of memory":      {`phase: Failed, ` + exit(`exitCode: 137, reason: OOMKilled`), ended, "raise the chart's tasks.resources.limits.memory"},
		"out of disk":        {`phase: Failed, reason: Evicted, ` + exit(`exitCode: 137`), ended, "raise the chart's tasks.resources.limits.ephemeral-storage"},
		"node pressure":      {`phase: Failed, reason: Evicted, ` + disrupted + `, ` + exit(`exitCode: 143`), lost, "was evicted: low on memory"},
		"done, then evicted": {disrupted + `, ` + exit(`exitCode: 0`), ended, "status 0"},
		"not admitted":       {`phase: Failed, reason: OutOfcpu`, lost, "OutOfcpu"},
		"turned away":        {`phase: Failed, reason: Evicted, message: "Pod was rejected: The node had condition: [DiskPressure]."`, lost, "DiskPressure"},
		"past its deadline":  {`phase: Failed, reason: DeadlineExceeded, ` + exit(`exitCode: 143`), ended, "activeDeadlineSeconds"},
		"crash":              {`phase: Failed, ` + exit(`exitCode: 1, message: "no credentials\n"`), ended, "status 1: no credentials"},
		"sick runtime":       {`phase: Failed, ` + exit(`exitCode: 128, reason: StartError, message: timeout`), ended, "status 128: timeout"},
		"init container": {
			`phase: Failed, initContainerStatuses: [{name: setup, state: {terminated: {exitCode: 3}}}]`,
			ended, "init container setup of pod p exited with status 3",
		},
		"pull refused": {
			`containerStatuses: [{name: task, image: "r:4", state: {waiting: {reason: ImagePullBackOff, message: denied}}}]`,
			waiting, "the image r:4 cannot be pulled: denied",
		},
	} {
		v := assess(parse[corev1.Pod](t, `{metadata: {name: p}, status: {`+c.status+`}}`))
		if text := v.text + v.obstacle.String(); v.stage != c.stage || !strings.Contains(text, c.text) {
			t.Errorf("%s: got stage %d, %q; want stage %d, %q", name, v.stage, text, c.stage, c.text)
		}
	}
}
