package kube

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/runner"
)

func withTemplate(t *testing.T, template string) *cluster {
	t.Helper()
	spec, err := taskTemplate(runner.ClusterOptions{ProgramImage: "stock", PodTemplate: []byte(template)})
	if err != nil {
		t.Fatal(err)
	}
	return &cluster{template: spec}
}

func TestOwnedJobFitsItsNameAndItsOwnersDeadline(t *testing.T) {
	c := withTemplate(t, "")
	c.own = parse[batchv1.Job](t, `{spec: {activeDeadlineSeconds: 100}, status: {startTime: "2026-01-01T00:00:00Z"}}`)
	c.own.Name = strings.Repeat("a.b", 21)
	round := protocol.Round{ID: strings.Repeat("r", 24), Tasks: []int{0}}
	job := c.newJob(runner.Round{Assignment: protocol.Assignment{Round: round}, Parallelism: 1}, c.own.Status.StartTime.Add(30*time.Second))
	if problems := validation.IsDNS1123Label(job.Name + "-19999"); problems != nil {
		t.Errorf("%s cannot start a pod's host name: %v", job.Name, problems)
	}
	if got := *job.Spec.ActiveDeadlineSeconds; got != 70 {
		t.Errorf("the Job may run for %d s, but its owner has 70 s left", got)
	}
}

func TestAnOutageIsNoWaitForPods(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := &cluster{api: &api{}, startTimeout: time.Minute, events: runner.NewQueue(t.Context()), rounds: map[string]*round{}, shown: map[string]bool{}}
		c.track(runner.Round{Assignment: protocol.Assignment{Round: protocol.Round{Tasks: []int{0}}}})
		after := func(d time.Duration, answer error) error {
			time.Sleep(d)
			c.noteAnswer(answer)
			c.checkProgress(time.Now())
			synctest.Wait()
			select {
			case event := <-c.Events():
				return event.Err
			default:
				return nil
			}
		}
		if err := errors.Join(after(2*time.Minute, io.EOF), after(time.Second, nil), after(59*time.Second, nil)); err != nil {
			t.Errorf("the run ended early: %v", err)
		}
		if err := after(time.Second, nil); failure.KindOf(err) != failure.Permanent {
			t.Errorf("at the start timeout: %v", err)
		}
		if err := after(outageLimit, io.EOF); failure.KindOf(err) != failure.Outage {
			t.Errorf("after a long outage: %v", err)
		}
	})
}

func TestTemplateKeepsWhatTheUserSet(t *testing.T) {
	c := withTemplate(t, `
spec:
  securityContext: {runAsNonRoot: true}
  containers:
    - name: mine
      resources: {limits: {memory: 3Gi}}
      volumeMounts: [{name: big, mountPath: /tmp/}]
  volumes: [{name: big, emptyDir: {}}]`)
	if pod := c.template.Spec; pod.SecurityContext.RunAsUser != nil || len(pod.Volumes) != 1 || c.MemoryLimit() != 3<<30 {
		t.Errorf("got %+v", pod)
	}
}

func TestBadTemplates(t *testing.T) {
	for template, want := range map[string]string{
		`spec: {nodeSelectr: {}}`:                    `unknown field "nodeSelectr"`,
		`spec: {containers: [{name: a}, {name: b}]}`: "one must be named task",
		``: "give -image",
	} {
		if _, err := taskTemplate(runner.ClusterOptions{PodTemplate: []byte(template)}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", template, err, want)
		}
	}
}

func TestShares(t *testing.T) {
	const pod = `
    containers:
      - name: task
        image: stock
        volumeMounts:
          - {name: data, mountPath: /data}
          - {name: private, mountPath: /data/private}
          - {name: data, mountPath: /part, subPath: PART}
          - {name: lookup, mountPath: /lookup}
          - {name: other, mountPath: /other}
    volumes:
      - {name: data, persistentVolumeClaim: {claimName: data}}
      - {name: private, emptyDir: {}}
      - {name: lookup, configMap: {name: lookup, MODE}}
      - {name: other, persistentVolumeClaim: {claimName: PART}}`
	laptop := withTemplate(t, "spec:"+strings.NewReplacer("PART", "a", ", MODE", "").Replace(pod))
	inPod := &cluster{
		template: laptop.template,
		own:      parse[batchv1.Job](t, "spec:\n template:\n  spec:"+strings.NewReplacer("PART", "b", "MODE", "defaultMode: 420").Replace(pod)),
	}
	for name, want := range map[string][2]bool{
		"/data":           {true, true},
		"/data/in/a.csv":  {true, true},
		"/data/private/x": {false, false},
		"/part/x":         {false, true},
		"/other/x":        {false, true},
		"/lookup/x":       {true, false},
		"/database":       {true, false}, // In the image.
		"/tmp/x":          {false, false},
	} {
		if got := [2]bool{inPod.Shares(name), laptop.Shares(name)}; got != want {
			t.Errorf("%s is shared from a pod and from a laptop: %v, want %v", name, got, want)
		}
	}
	taskContainer(&inPod.template.Spec).Image = "another"
	if inPod.Shares("/database") {
		t.Error("a file of the coordinator's image is shared with tasks that run another")
	}
}
