//go:build cluster

package cluster_test

import (
	"context"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubereduce/kubereduce/internal/store/storetest/proxy"
)

// gateScript copies its input and counts the lines. At the line "gate" it waits for the test.
const gateScript = `
while read -r line; do
  if [ "$line" = gate ]; then
    case $mapreduce_task_attempt_id in $GATED) until [ -e /tmp/open ]; do sleep 0.2; done ;; esac
  fi
  echo "reporter:counter:Test,Lines,1" >&2
  echo "$line"
done
`

// gatedValues run three map tasks, of which the last waits at the gate. One failure would end the run.
const gatedValues = `
input: BUCKET/in
output: BUCKET/out
mapper: sh gate.sh
parallelism: 3
cmdenv: {GATED: "*"}
conf: {mapreduce.job.maps: 3, mapreduce.map.maxattempts: 1, mapreduce.map.speculative: false}
`

func (n *namespace) uploadGatedInput() {
	n.Helper()
	for name, line := range map[string]string{"a": "one.\n", "b": "two.\n", "c": "gate\n"} {
		n.upload(n.file(name, line), "in/"+name)
	}
}

func (n *namespace) installGated(args ...string) (notes string) {
	n.Helper()
	n.uploadGatedInput()
	return n.install(gatedValues, append(args, "--set-file=files.gate.sh="+n.file("gate.sh", gateScript))...)
}

// awaitGate waits until one map pod runs, other than those given, and no other is still to finish.
func (n *namespace) awaitGate(except ...corev1.Pod) (gated corev1.Pod) {
	n.Helper()
	n.await("a task at the gate", func() bool {
		live := slices.DeleteFunc(n.pods(maps), func(pod corev1.Pod) bool {
			return pod.Status.Phase == corev1.PodSucceeded || pod.DeletionTimestamp != nil ||
				slices.ContainsFunc(except, func(old corev1.Pod) bool { return old.UID == pod.UID })
		})
		if len(live) != 1 || live[0].Status.Phase != corev1.PodRunning {
			return false
		}
		gated = live[0]
		return true
	})
	return gated
}

func (n *namespace) openGate(pod corev1.Pod) {
	n.Helper()
	n.await("the gate to open", func() bool {
		if _, err := n.try("kubectl", "-n", n.name, "exec", pod.Name, "-c", "task", "--", "touch", "/tmp/open"); err == nil {
			return true
		}
		// The pod may end before kubectl has its answer.
		now, err := core.Pods(n.name).Get(n.Context(), pod.Name, metav1.GetOptions{})
		return err != nil || now.Status.Phase != corev1.PodRunning
	})
}

func (n *namespace) checkExact(log string) {
	n.Helper()
	n.contains(log, counter("Map input records", 3), counter("Lines", 3))
	n.equal("the output", n.parts(n.s3("out")), "gate\t\none.\t\ntwo.\t\n")
}

func (n *namespace) evict(pod corev1.Pod) {
	n.Helper()
	n.check(core.Pods(n.name).EvictV1(n.Context(), &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: pod.Name, Namespace: n.name}}))
}

// watchEnd follows a pod that is about to be removed. end waits for its exit status and its whole log.
func (n *namespace) watchEnd(pod corev1.Pod) (end func() (status int32, log string)) {
	n.Helper()
	ctx, cancel := context.WithTimeout(n.Context(), patience)
	n.Cleanup(cancel)
	pods := core.Pods(n.name)
	changes, err := pods.Watch(ctx, metav1.SingleObject(pod.ObjectMeta))
	n.check(err)
	stream, err := pods.GetLogs(pod.Name, &corev1.PodLogOptions{Follow: true}).Stream(ctx)
	n.check(err)
	return func() (int32, string) {
		defer changes.Stop()
		defer stream.Close()
		log, _ := io.ReadAll(stream)
		for change := range changes.ResultChan() {
			if now, ok := change.Object.(*corev1.Pod); ok && now.Status.Phase == corev1.PodFailed {
				return now.Status.ContainerStatuses[0].State.Terminated.ExitCode, string(log)
			}
		}
		return 0, string(log)
	}
}

func TestLostTasksCostNoAttempt(t *testing.T) {
	n := parallel(t)
	n.installGated()
	pod := n.awaitGate()
	for _, lose := range []func(){
		func() { n.evict(pod) },
		func() { n.kubectl("delete", "pod", pod.Name, "--force", "--wait=false") },
		func() { n.kubectl("delete", "job", pod.Labels[batchv1.JobNameLabel], "--wait=false") },
	} {
		lose()
		pod = n.awaitGate(pod)
	}
	n.openGate(pod)
	log := n.succeeds()
	n.checkExact(log)
	n.contains(log, counter("Launched map tasks", 6), counter("Killed map tasks", 3))
}

func TestReplacedCoordinatorRedoesNothing(t *testing.T) {
	for name, remove := range map[string]func(*namespace, corev1.Pod){
		"evicted": (*namespace).evict,
		"deleted": func(n *namespace, pod corev1.Pod) { n.kubectl("delete", "pod", pod.Name, "--wait=false") },
	} {
		t.Run(name, func(t *testing.T) {
			n := parallel(t)
			notes := n.installGated("--set=backoffLimit=0")
			gated, first := n.awaitGate(), n.pods(coordinators)[0]
			end := n.watchEnd(first)
			remove(n, first)
			if status, log := end(); status != 143 {
				t.Fatalf("the first coordinator ended with status %d:\n%s", status, log)
			}
			n.await("a successor", func() bool {
				pods := n.pods(coordinators)
				return len(pods) == 1 && pods[0].UID != first.UID && n.log(pods[0]) != ""
			})
			n.openGate(gated)
			n.checkExact(n.paste(notes))
			n.contains(n.succeeds(), counter("Launched map tasks", 3))
			n.equal("map Jobs", len(n.jobs(maps)), 1)
			n.equal("map pods", len(n.pods(maps)), 3)
		})
	}
}

// Otherwise the kubelet would kill it, at the cost of one of its Job's tries.
func TestStoppedCoordinatorDoesNotWaitForAHungStore(t *testing.T) {
	n := mostlyWaiting(t)
	store, err := proxy.Start(os.Getenv("AWS_ENDPOINT_URL"), proxy.Config{})
	n.check(err)
	t.Cleanup(store.Close)
	n.kubectl("create", "-f", n.file("own.yaml", `
apiVersion: batch/v1
kind: Job
metadata: {name: own}
spec:
  suspend: true
  template: {spec: {restartPolicy: Never, containers: [{name: coordinator, image: `+settings.Image+`}]}}`))
	l := n.gated("")
	l.cmd.Env = append(os.Environ(), "MR_OWN_JOB=own", "AWS_ENDPOINT_URL="+store.URL)
	l.start().awaitGate()

	store.Configure(proxy.Config{Chances: map[proxy.Fault]float64{proxy.Stall: 1}})
	n.check(l.cmd.Process.Signal(syscall.SIGTERM))
	n.contains(l.exits(143), "Leaving without tidying up")
	n.equal("map Jobs", len(n.jobs(maps)), 1)
}

func TestBackupOvertakesAStraggler(t *testing.T) {
	n := parallel(t)
	n.installGated(`--set=cmdenv.GATED=*_0,conf.mapreduce\.map\.speculative=true`)
	log := n.succeeds()
	n.checkExact(log)
	n.contains(log, "map-2 is slow; starting a backup attempt", "Killed map tasks=")
	n.await("the straggler to be stopped", func() bool {
		return !slices.ContainsFunc(n.pods(maps), func(pod corev1.Pod) bool { return pod.Status.Phase == corev1.PodRunning })
	})
}

// The store is a sidecar here, which answers every request with 503.
func TestKubernetesRetriesAnOutage(t *testing.T) {
	n := mostlyWaiting(t)
	n.install(`
output: s3://away/out
env: {AWS_ENDPOINT_URL: "http://127.0.0.1:9000"}
coordinator:
  initContainers:
    - name: store
      image: ` + settings.Image + `
      restartPolicy: Always
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
      command:
        - python3
        - -c
        - |
          import http.server, signal, sys
          class Away(http.server.BaseHTTPRequestHandler):
              def do_GET(self): self.send_error(503)
              do_HEAD = do_PUT = do_POST = do_DELETE = do_GET
          signal.signal(signal.SIGTERM, lambda *_: sys.exit())
          http.server.HTTPServer(("127.0.0.1", 9000), Away).serve_forever()`)
	n.await("a second coordinator", func() bool { return len(n.pods(coordinators)) == 2 })
	n.equal("the first one's exit status", n.pods(coordinators)[0].Status.ContainerStatuses[0].State.Terminated.ExitCode, int32(75))
}

func TestFailedScriptIsNotRetriedByKubernetes(t *testing.T) {
	n := parallel(t)
	n.upload(n.file("in", "line\n"), "in")
	n.install(`
input: BUCKET/in
output: BUCKET/out
mapper: sh -c 'echo the real cause >&2; exit 3'
conf: {mapreduce.job.maps: 1, mapreduce.map.maxattempts: 2}`)
	n.contains(n.failsForGood(), "the real cause")
	n.equal("coordinator pods", len(n.pods(coordinators)), 1)
}

func TestRunPastItsDeadlineIsMarked(t *testing.T) {
	n := mostlyWaiting(t)
	n.installGated()
	n.awaitGate()
	n.kubectl("patch", "job", n.jobs(runs)[0].Name, "-p", `{"spec": {"activeDeadlineSeconds": 1}}`)
	n.await("the record to give the cause", func() bool {
		record, _ := n.try(coordinator(), "fs", "-cat", n.s3("out/_logs/*/run.json"))
		return strings.Contains(record, "its Job ran past activeDeadlineSeconds")
	})
	n.await("the task Job to go", func() bool { return len(n.jobs(maps)) == 0 })
}

func TestUpgradeResumesARunningJob(t *testing.T) {
	n := parallel(t)
	n.installGated()
	gated := n.awaitGate()
	n.helm("upgrade", "demo", chart, "--reuse-values", "--set=resume=true")
	n.openGate(n.awaitGate(gated))
	n.checkExact(n.succeeds())
	n.equal("the new run's map pods", len(n.pods(maps+","+runLabel+"!="+gated.Labels[runLabel])), 1)
}
