// Package chart_test checks what the Helm chart renders. It needs helm, and no cluster.
package chart_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

const chart = "../../../charts/kubereduce"

func helm(t *testing.T, args ...string) (string, error) {
	t.Helper()
	if _, err := exec.LookPath("helm"); err != nil {
		t.Skip("helm is not installed")
	}
	// Reading the chart here tells go test's cache that the result depends on it.
	if err := os.CopyFS(t.TempDir(), os.DirFS(chart)); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "helm", args...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+filepath.Join(t.TempDir(), "none"))
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func template(t *testing.T, release string, args ...string) (string, error) {
	t.Helper()
	return helm(t, append([]string{"template", release, chart, "--skip-tests", "--kube-version=1.33.0"}, args...)...)
}

// manifest is a rendered release.
type manifest struct {
	t    *testing.T
	text string
}

func render(t *testing.T, args ...string) manifest {
	t.Helper()
	out, err := template(t, "demo", args...)
	if err != nil {
		t.Fatalf("helm template %q: %v\n%s", args, err, out)
	}
	return manifest{t, out}
}

func valuesFile(t *testing.T, text string) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "values.yaml")
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

// all decodes the objects of a kind, and fails on a field that Kubernetes does not know.
func all[T any](m manifest, kind string) (objects []T) {
	m.t.Helper()
	for document := range strings.SplitSeq(m.text, "\n---\n") {
		var meta metav1.TypeMeta
		if err := yaml.Unmarshal([]byte(document), &meta); err != nil {
			m.t.Fatal(err)
		}
		if meta.Kind == kind {
			objects = append(objects, decode[T](m.t, document))
		}
	}
	return objects
}

func one[T any](m manifest, kind string) T {
	m.t.Helper()
	objects := all[T](m, kind)
	if len(objects) != 1 {
		m.t.Fatalf("the chart renders %d objects of kind %s, want 1", len(objects), kind)
	}
	return objects[0]
}

func decode[T any](t *testing.T, text string) (object T) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte(text), &object); err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return object
}

func (m manifest) job() batchv1.Job { return one[batchv1.Job](m, "Job") }

func (m manifest) coordinatorPod() corev1.PodTemplateSpec {
	if cronJobs := all[batchv1.CronJob](m, "CronJob"); len(cronJobs) > 0 {
		return cronJobs[0].Spec.JobTemplate.Spec.Template
	}
	return m.job().Spec.Template
}

func (m manifest) taskPod() corev1.PodTemplateSpec {
	return decode[corev1.PodTemplateSpec](m.t, one[corev1.ConfigMap](m, "ConfigMap").Data["pod-template.yaml"])
}

// env returns the literal variables of a pod's first container.
func env(pod corev1.PodTemplateSpec) map[string]string {
	variables := map[string]string{}
	for _, variable := range pod.Spec.Containers[0].Env {
		variables[variable.Name] = variable.Value
	}
	return variables
}
