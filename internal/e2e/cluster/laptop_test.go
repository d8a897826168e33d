//go:build cluster

package cluster_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// smallTemplate ends inside the task's container, so lines added to it can extend that, or the pod.
const smallTemplate = `
spec:
  containers:
    - name: task
      envFrom: [{secretRef: {name: s3}}]
      resources: {requests: {cpu: 5m, memory: 64Mi}}
`

// laptop is a coordinator on this machine, with its tasks on the cluster.
type laptop struct {
	*namespace
	cmd     *exec.Cmd
	logFile string
}

// laptop prepares a run. Its template is smallTemplate with more lines added.
func (n *namespace) laptop(more string, args ...string) *laptop {
	n.Helper()
	ctx, cancel := context.WithTimeout(n.Context(), patience)
	n.Cleanup(cancel)
	l := &laptop{namespace: n, logFile: filepath.Join(n.TempDir(), "log")}
	l.cmd = exec.CommandContext(ctx, coordinator(), slices.Concat([]string{"run"}, args[:1], []string{
		"-runner", "kubernetes", "-namespace", n.name, "-image", settings.Image, "-pod-template", n.file("pod.yaml", smallTemplate+more),
	}, args[1:])...)
	return l
}

// gated prepares the job of gatedValues.
func (n *namespace) gated(more string, args ...string) *laptop {
	n.Helper()
	n.uploadGatedInput()
	return n.laptop(more, append([]string{
		"streaming", "-input", n.s3("in"), "-output", n.s3("out"), "-file", n.file("gate.sh", gateScript), "-mapper", "sh gate.sh",
		"-parallelism", "3", "-cmdenv", "GATED=*", "-Dmapreduce.job.maps=3", "-Dmapreduce.map.speculative=false",
	}, args...)...)
}

func (l *laptop) start() *laptop {
	l.Helper()
	file, err := os.Create(l.logFile)
	l.check(err)
	defer file.Close()
	l.cmd.Stdout, l.cmd.Stderr = file, file
	l.check(l.cmd.Start())
	l.Cleanup(func() {
		if l.Failed() {
			l.Logf("the coordinator's log:\n%s", l.output())
		}
	})
	return l
}

func (l *laptop) output() string {
	text, _ := os.ReadFile(l.logFile)
	return string(text)
}

func (l *laptop) awaitOutput(text string) {
	l.Helper()
	l.await(text, func() bool { return strings.Contains(l.output(), text) })
}

// exits waits for the coordinator to end with a status, and returns its log.
func (l *laptop) exits(status int) string {
	l.Helper()
	if err := l.cmd.Wait(); l.cmd.ProcessState.ExitCode() != status {
		l.Fatalf("the coordinator ended with %v, want status %d", err, status)
	}
	return l.output()
}

func TestLaptopShipsAGoJobAndLeavesNothing(t *testing.T) {
	n := parallel(t)
	log := n.laptop("", "join", "-task", filepath.Join(bin, "linux", "join"),
		n.upload(joinInputs[0], "airports.csv"), n.upload(joinInputs[1], "departures.csv"), n.s3("out")).start().exits(0)
	n.contains(log, "context "+strings.TrimSpace(n.kubectl("config", "current-context")), "namespace "+n.name)
	n.equal("the output", n.parts(n.s3("out")), n.localJoin())
	n.awaitNothingLeft()
}

func TestLaptopRefusesPathsThatPodsCannotSee(t *testing.T) {
	n := parallel(t)
	input := n.file("in", "word\n")
	n.contains(n.laptop("", "wordcount", input, n.s3("out")).start().exits(2), input)
	n.contains(n.laptop("", "wordcount", n.upload(input, "in"), n.dir+"/out").start().exits(2), n.dir+"/out")
	n.equal("Jobs", len(n.jobs("")), 0)
}

func TestCtrlCRemovesTheJobs(t *testing.T) {
	n := parallel(t)
	l := n.gated("").start()
	n.awaitGate()
	n.check(l.cmd.Process.Signal(os.Interrupt))
	l.exits(130)
	n.equal("Jobs", len(n.jobs("")), 0)
	n.awaitNothingLeft()
}

// The sidecar is an ordinary container, as a mesh would inject it, and deaf to SIGTERM.
func TestSidecarHoldsNeitherASlotNorTheRun(t *testing.T) {
	n := parallel(t)
	l := n.gated("    - {name: proxy, image: "+settings.OtherImage+", command: [sleep, '3600']}\n  terminationGracePeriodSeconds: 2\n",
		"-cmdenv", "GATED=none", "-parallelism", "1", "-numReduceTasks", "2", "-Dmapreduce.reduce.speculative=false").start()
	n.contains(l.exits(0), counter("Lines", 3), counter("Launched reduce tasks", 2))
	n.awaitNothingLeft()
}
