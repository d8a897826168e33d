//go:build cluster

package cluster_test

import (
	"strings"
	"testing"
	"time"
)

func TestObstaclesAreShownAndEndTheRun(t *testing.T) {
	for name, c := range map[string]struct {
		template string
		args     []string
		kubectl  string
		want     string
	}{
		"absent image": {
			template: "      imagePullPolicy: Never\n", args: []string{"-image", "absent:1"},
			want: "absent:1 cannot be pulled",
		},
		"missing Secret": {
			template: "      env: [{name: A, valueFrom: {secretKeyRef: {name: absent, key: a}}}]\n",
			want:     `cannot be started: secret "absent" not found`,
		},
		"missing volume": {
			template: "      volumeMounts: [{name: v, mountPath: /v}]\n  volumes: [{name: v, secret: {secretName: absent}}]\n",
			want:     "a volume cannot be mounted",
		},
		"no node":      {template: "  nodeSelector: {pool: absent}\n", want: "no node can take a task pod"},
		"Pod Security": {template: "  securityContext: {}\n", want: "Pod Security level refuses task pods"},
		"pod quota":    {kubectl: "create quota none --hard=pods=0", want: "quota does not admit a task pod"},
		"Job quota":    {kubectl: "create quota none --hard=count/jobs.batch=0", want: "a task Job cannot be created"},
	} {
		t.Run(name, func(t *testing.T) {
			n := parallel(t)
			if c.kubectl != "" {
				n.kubectl(strings.Fields(c.kubectl)...)
				n.kubectl("wait", "quota/none", "--for=jsonpath={.status.used}")
			}
			args := []string{"wordcount", "-start-timeout", "25s", n.upload(n.file("in", "word\n"), "in"), n.s3("out")}
			notice, end, _ := strings.Cut(n.laptop(c.template, append(args, c.args...)...).start().exits(1), "no map task could start for 25s")
			n.contains(notice, "map tasks are waiting, because", c.want)
			n.contains(end, c.want)
			n.awaitNothingLeft()
		})
	}
}

func TestImageWithoutTheProgramNamesTheRemedy(t *testing.T) {
	n := parallel(t)
	l := n.laptop("", "wordcount", "-image", settings.OtherImage, n.upload(n.file("in", "word\n"), "in"), n.s3("out"))
	n.contains(l.start().exits(2), "give -program-image")
}

func TestMissingRoleIsNamed(t *testing.T) {
	n := parallel(t)
	n.install(`{output: BUCKET/out, rbac: {create: false}}`)
	n.contains(n.failsForGood(), "a permission is missing", "demo-kubereduce-coordinator", "needs a Role")
}

func TestMissingSecretIsNamedAtInstallAndMeetsTheDeadline(t *testing.T) {
	n := parallel(t)
	n.contains(n.install(`{output: BUCKET/out, envFrom: [{secretRef: {name: absent}}], activeDeadlineSeconds: 5}`), "there is no Secret absent")
	end, _ := n.outcome()
	n.equal("the Job's end", end.Reason, "DeadlineExceeded")
}

func TestWaitingForRoomIsNoFailure(t *testing.T) {
	n := mostlyWaiting(t)
	n.kubectl("create", "quota", "one", "--hard=pods=1")
	n.kubectl("wait", "quota/one", "--for=jsonpath={.status.used}")
	const startTimeout = 30 * time.Second
	n.upload(n.file("in", "gate\n"), "in/a")
	n.upload(n.file("in", "next\n"), "in/b")
	l := n.laptop("", "streaming", "-input", n.s3("in"), "-output", n.s3("out"), "-file", n.file("gate.sh", gateScript),
		"-mapper", "sh gate.sh", "-cmdenv", "GATED=*", "-numReduceTasks", "0", "-start-timeout", startTimeout.String()).start()
	gated := n.awaitGate()
	l.awaitOutput("quota does not admit")
	time.Sleep(startTimeout + 2*time.Second)
	// The Job controller has backed off by now, so only a free quota makes sure of the next pod.
	n.kubectl("delete", "quota", "one")
	n.openGate(gated)
	n.contains(l.exits(0), counter("Lines", 2))
}

func TestPodThatNeverStartsIsReplaced(t *testing.T) {
	n := parallel(t)
	const stallsThirdPod = `, command: [sh, -c, 'trap exit TERM; [ $JOB_COMPLETION_INDEX != 2 ] || sleep 3600 & wait']}]`
	l := n.gated("  initContainers: [{name: stall, image: "+settings.OtherImage+stallsThirdPod+"\n", "-cmdenv", "GATED=none", "-start-timeout", "1m")
	log := l.start().exits(0)
	n.checkExact(log)
	n.contains(log, "did not start on node")
	n.equal("a harmless warning is given as the cause", strings.Contains(log, "cannot start"), false)
	n.awaitNothingLeft()
}

func TestFullDiskNamesTheLimit(t *testing.T) {
	n := mostlyWaiting(t)
	l := n.laptop("      volumeMounts: [{name: small, mountPath: /tmp}]\n  volumes: [{name: small, emptyDir: {sizeLimit: 1Mi}}]\n",
		"streaming", "-input", n.upload(n.file("in", "line\n"), "in"), "-output", n.s3("out"), "-Dmapreduce.job.maps=1",
		"-mapper", "sh -c 'head -c 5000000 /dev/zero >big; sleep 600'")
	n.contains(l.start().exits(1), "filled its disk; raise the chart's tasks.resources.limits.ephemeral-storage")
}
