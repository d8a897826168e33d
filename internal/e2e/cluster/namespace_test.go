//go:build cluster

package cluster_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubereduce/kubereduce/internal/protocol"
)

// Selectors of pods and Jobs.
const (
	coordinators = "app.kubernetes.io/component=coordinator"
	maps         = "kubereduce.io/phase=map"
	reduces      = "kubereduce.io/phase=reduce"
	tasks        = "kubereduce.io/phase"
	runs         = "!kubereduce.io/phase"
)

const runLabel = "kubereduce.io/run"

// patience ends a test that hangs. It is no measure of speed.
const patience = 4 * time.Minute

// namespace is one test's part of the cluster, of the bucket and of this machine.
type namespace struct {
	testing.TB
	name string
	dir  string
}

// busy limits the tests that keep the node busy, whatever -parallel is.
var busy = make(chan struct{}, 7)

func parallel(t *testing.T) *namespace {
	t.Parallel()
	busy <- struct{}{}
	t.Cleanup(func() { <-busy })
	return newNamespace(t)
}

// mostlyWaiting is for a long test with little to do, which may as well start first.
func mostlyWaiting(t *testing.T) *namespace {
	t.Parallel()
	return newNamespace(t)
}

// newNamespace enforces the restricted Pod Security level, so every test checks every pod against it.
func newNamespace(t testing.TB) *namespace {
	n := &namespace{TB: t, name: "kubereduce-test-" + protocol.NewID()[:6], dir: t.TempDir()}
	meta := metav1.ObjectMeta{Name: n.name, Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}}
	_, err := core.Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: meta}, metav1.CreateOptions{})
	n.check(err)
	t.Cleanup(n.remove)

	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "s3"}, StringData: map[string]string{}}
	for _, name := range storeVariables {
		secret.StringData[name] = os.Getenv(name)
	}
	_, err = core.Secrets(n.name).Create(t.Context(), secret, metav1.CreateOptions{})
	n.check(err)
	n.await("the default account", func() bool {
		_, err := core.ServiceAccounts(n.name).Get(t.Context(), "default", metav1.GetOptions{})
		return err == nil
	})
	return n
}

func (n *namespace) remove() {
	ctx := context.Background()
	if n.Failed() {
		out, _ := exec.CommandContext(ctx, "sh", "-c", `kubectl -n $0 get jobs,pods; kubectl -n $0 get events --field-selector type=Warning
			kubectl -n $0 logs -l app.kubernetes.io/name --prefix --tail=40 --ignore-errors`, n.name).CombinedOutput()
		n.Logf("%s", out)
	}
	if err := core.Namespaces().Delete(ctx, n.name, metav1.DeleteOptions{}); err != nil {
		n.Error(err)
	}
}

func (n *namespace) check(err error) {
	n.Helper()
	if err != nil {
		n.Fatal(err)
	}
}

func (n *namespace) await(what string, done func() bool) {
	n.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(300 * time.Millisecond) {
		if time.Now().After(deadline) {
			n.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (n *namespace) contains(text string, wanted ...string) {
	n.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			n.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

func (n *namespace) equal(what string, got, want any) {
	n.Helper()
	if got != want {
		n.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

func (n *namespace) try(name string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(n.Context(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.WaitDelay = time.Second
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (n *namespace) run(name string, args ...string) string {
	n.Helper()
	out, err := n.try(name, args...)
	if err != nil {
		n.Fatalf("%s %q: %v\n%s", name, args, err, out)
	}
	return out
}

func (n *namespace) kubectl(args ...string) string {
	n.Helper()
	return n.run("kubectl", append([]string{"-n", n.name}, args...)...)
}

func (n *namespace) helm(args ...string) string {
	n.Helper()
	return n.run("helm", append([]string{"-n", n.name}, args...)...)
}

// file writes a file on this machine, and returns its path.
func (n *namespace) file(name, text string) string {
	n.Helper()
	name = filepath.Join(n.dir, name)
	n.check(os.WriteFile(name, []byte(text), 0o600))
	return name
}

// s3 returns a location in the test's folder of the bucket.
func (n *namespace) s3(name string) string { return settings.Bucket + "/" + n.name + "/" + name }

func (n *namespace) upload(file, name string) string {
	n.Helper()
	n.run(coordinator(), "fs", "-put", file, n.s3(name))
	return n.s3(name)
}

// parts returns the parts of a complete output, joined.
func (n *namespace) parts(output string) string {
	n.Helper()
	return n.run(coordinator(), "fs", "-cat", output+"/_SUCCESS", output+"/part-*")
}

// local runs a job on this machine, and returns its parts.
func (n *namespace) local(job string, args ...string) string {
	n.Helper()
	output := filepath.Join(n.TempDir(), "out")
	if job == "streaming" {
		args = append(args, "-output")
	}
	n.run(coordinator(), slices.Concat([]string{"run", job}, args, []string{output})...)
	parts := n.parts(output)
	if parts == "" {
		n.Fatalf("%s wrote nothing on this machine", job)
	}
	return parts
}

// smallValues let many tests share a node.
const smallValues = `
coordinator: {resources: {requests: {cpu: 5m}}}
tasks: {resources: {requests: {cpu: 5m, memory: 64Mi, ephemeral-storage: 64Mi}}}
envFrom: [{secretRef: {name: s3}}]
`

// install installs the release "demo". In values, BUCKET/ stands for the test's folder of the bucket.
func (n *namespace) install(values string, args ...string) (notes string) {
	n.Helper()
	values = strings.ReplaceAll(values, "BUCKET/", n.s3(""))
	return n.helm(append([]string{
		"install", "demo", chart, imageValues(), "-f", n.file("small.yaml", smallValues), "-f", n.file("values.yaml", values),
	}, args...)...)
}

// pods returns the pods that match, oldest first.
func (n *namespace) pods(selector string) []corev1.Pod {
	n.Helper()
	list, err := core.Pods(n.name).List(n.Context(), metav1.ListOptions{LabelSelector: selector})
	n.check(err)
	slices.SortFunc(list.Items, func(a, b corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	return list.Items
}

func (n *namespace) jobs(selector string) []batchv1.Job {
	n.Helper()
	list, err := batch.Jobs(n.name).List(n.Context(), metav1.ListOptions{LabelSelector: selector})
	n.check(err)
	slices.SortFunc(list.Items, func(a, b batchv1.Job) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	return list.Items
}

// log returns what a pod has printed, if it has started.
func (n *namespace) log(pod corev1.Pod) string {
	text, err := core.Pods(n.name).GetLogs(pod.Name, &corev1.PodLogOptions{Container: pod.Spec.Containers[0].Name}).DoRaw(n.Context())
	if err != nil {
		return ""
	}
	return string(text)
}

// outcome waits for the newest coordinator's Job to end, and returns how, with its last pod's log.
func (n *namespace) outcome() (end batchv1.JobCondition, log string) {
	n.Helper()
	var job batchv1.Job
	n.await("the run to end", func() bool {
		jobs := n.jobs(runs)
		if len(jobs) == 0 {
			return false
		}
		job = jobs[len(jobs)-1]
		for _, end = range job.Status.Conditions {
			if end.Type == batchv1.JobComplete || end.Type == batchv1.JobFailed {
				return true
			}
		}
		return false
	})
	pods := n.pods(batchv1.JobNameLabel + "=" + job.Name)
	if len(pods) > 0 {
		log = n.log(pods[len(pods)-1])
	}
	return end, log
}

func (n *namespace) succeeds() string {
	n.Helper()
	end, log := n.outcome()
	if end.Type != batchv1.JobComplete {
		n.Fatalf("the run failed: %s\n%s", end.Message, log)
	}
	return log
}

// failsForGood also checks that Kubernetes saw no point in another try.
func (n *namespace) failsForGood() string {
	n.Helper()
	end, log := n.outcome()
	if end.Reason != batchv1.JobReasonPodFailurePolicy {
		n.Fatalf("the run ended as %s, %s\n%s", end.Type, end.Reason, log)
	}
	return log
}

func (n *namespace) awaitNothingLeft() {
	n.Helper()
	n.await("all pods and Jobs to go", func() bool { return len(n.pods(""))+len(n.jobs("")) == 0 })
}

func counter(name string, value int) string { return fmt.Sprintf("\t\t%s=%d\n", name, value) }
