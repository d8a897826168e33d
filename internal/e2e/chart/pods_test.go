package chart_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
)

func TestClaim(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		set, claim      string
		created, pinned bool
	}{
		{"job=delaycount", "demo-kubereduce", true, true},
		{"persistence.existingClaim=mine", "mine", false, true},
		{"persistence.existingClaim=mine,persistence.accessMode=ReadWriteMany", "mine", false, false},
		{"job=sort,input=s3://b/in,output=gs://b/out", "", false, false},
		{"job=sort,input=/in,output=/out,fs=s3://b", "", false, false},
		{"job=sort,input={s3://b/in,local},output=s3://b/out", "demo-kubereduce", true, true},
	} {
		m := render(t, "--set", c.set)
		if created := len(all[corev1.PersistentVolumeClaim](m, "PersistentVolumeClaim")) == 1; created != c.created {
			t.Errorf("%s: a claim is created: %t", c.set, created)
		}
		for _, pod := range []corev1.PodTemplateSpec{m.coordinatorPod(), m.taskPod()} {
			var claim string
			for _, volume := range pod.Spec.Volumes {
				if volume.PersistentVolumeClaim != nil {
					claim = volume.PersistentVolumeClaim.ClaimName
				}
			}
			if pinned := followsItsKind(pod); claim != c.claim || pinned != c.pinned {
				t.Errorf("%s: %s mounts %q and is kept on one node: %t", c.set, pod.Spec.Containers[0].Name, claim, pinned)
			}
		}
	}
}

func followsItsKind(pod corev1.PodTemplateSpec) bool {
	if pod.Spec.Affinity == nil || pod.Spec.Affinity.PodAffinity == nil {
		return false
	}
	term := pod.Spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0]
	const label = "kubereduce.io/claim"
	return term.TopologyKey == corev1.LabelHostname && pod.Labels[label] != "" && pod.Labels[label] == term.LabelSelector.MatchLabels[label]
}

func TestUsualValuesReachTheRightPods(t *testing.T) {
	t.Parallel()
	digest := "sha256:" + strings.Repeat("a", 64)
	m := render(t, "--set", "image.digest="+digest, "-f", valuesFile(t, `
imagePullSecrets: [{name: registry}]
commonLabels: {team: data}
podLabels: {tier: 1}
podAnnotations: {note: both}
volumes: [{name: extra, emptyDir: {}}]
volumeMounts: [{name: extra, mountPath: /extra}]
rbac: {create: false}
coordinator:
  serviceAccount: {create: false, name: mine}
  priorityClassName: high
  nodeSelector: {pool: steady}
tasks:
  image: r-base:4
  serviceAccount: {annotations: {role: reader}}
  priorityClassName: low
  nodeSelector: {pool: spot}
  tolerations: [{key: spot, operator: Exists}]
  affinity:
    nodeAffinity:
      preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {}}]
`))
	summary := func(pod corev1.PodTemplateSpec) []any {
		spec, container := pod.Spec, pod.Spec.Containers[0]
		return []any{
			container.Image, spec.ServiceAccountName, spec.PriorityClassName, spec.NodeSelector["pool"],
			len(spec.Tolerations), spec.Affinity.NodeAffinity != nil, *spec.AutomountServiceAccountToken,
			followsItsKind(pod), spec.ImagePullSecrets[0].Name, pod.Labels["team"], pod.Labels["tier"], pod.Annotations["note"],
			spec.Volumes[len(spec.Volumes)-1].Name, container.VolumeMounts[len(container.VolumeMounts)-1].MountPath,
		}
	}
	both := []any{true, "registry", "data", "1", "both", "extra", "/extra"}
	if diff := cmp.Diff(append([]any{"kubereduce@" + digest, "mine", "high", "steady", 0, false, true}, both...), summary(m.coordinatorPod())); diff != "" {
		t.Errorf("coordinator (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff(append([]any{"r-base:4", "demo-kubereduce-tasks", "low", "spot", 1, true, false}, both...), summary(m.taskPod())); diff != "" {
		t.Errorf("tasks (-want +got):\n%s", diff)
	}
	if account := one[corev1.ServiceAccount](m, "ServiceAccount"); account.Annotations["role"] != "reader" || account.Labels["team"] != "data" {
		t.Errorf("the tasks' account is %+v", account.ObjectMeta)
	}
	if roles := all[rbacv1.Role](m, "Role"); len(roles) > 0 {
		t.Error("rbac.create=false renders a Role")
	}
}

func TestRoleIsMinimal(t *testing.T) {
	t.Parallel()
	m := render(t)
	want := []rbacv1.PolicyRule{
		{APIGroups: []string{"batch"}, Resources: []string{"jobs"}, Verbs: []string{"create", "get", "list", "watch", "delete"}},
		{APIGroups: []string{""}, Resources: []string{"pods"}, Verbs: []string{"list", "watch", "delete"}},
		{APIGroups: []string{""}, Resources: []string{"events"}, Verbs: []string{"list"}},
	}
	if diff := cmp.Diff(want, one[rbacv1.Role](m, "Role").Rules); diff != "" {
		t.Errorf("a change to the Role belongs in docs/kubernetes.md too (-want +got):\n%s", diff)
	}
	if subjects := one[rbacv1.RoleBinding](m, "RoleBinding").Subjects; len(subjects) != 1 || subjects[0].Name != "demo-kubereduce-coordinator" {
		t.Errorf("the Role is bound to %v", subjects)
	}
}
