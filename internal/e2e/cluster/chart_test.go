//go:build cluster

package cluster_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

const toolbox = "demo-kubereduce-toolbox-0"

// paste runs the indented commands of a release's notes, as a user would.
func (n *namespace) paste(notes string) string {
	n.Helper()
	_, notes, _ = strings.Cut(notes, "NOTES:\n")
	return n.run("sh", "-ec", strings.Join(regexp.MustCompile(`(?m)^  .*`).FindAllString(notes, -1), "\n"))
}

func (n *namespace) awaitToolbox(name string) {
	n.Helper()
	n.kubectl("rollout", "status", "statefulset/"+strings.TrimSuffix(name, "-0"))
}

func TestDemoFromInstallToUninstall(t *testing.T) {
	n := parallel(t)
	n.helm("package", chart, "-d", n.dir)
	packages, _ := filepath.Glob(n.dir + "/*.tgz")
	want := n.local("delaycount", "-DworkType=departure", flights)
	firstLine, _, _ := strings.Cut(want, "\n")

	n.contains(n.paste(n.helm("install", "demo", packages[0], imageValues())), firstLine, "\tDelayTimeStatus\n")
	n.succeeds()
	for _, pod := range n.pods("") {
		n.checkHardened(pod)
		n.equal(pod.Name+"'s init containers", len(pod.Spec.InitContainers), 0)
	}
	n.contains(n.helm("test", "demo"), "Succeeded")

	n.contains(n.paste(n.helm("upgrade", "demo", packages[0], imageValues())), "\tDelayTimeStatus\n")
	n.succeeds()
	n.helm("uninstall", "demo")
	n.awaitNothingLeft()

	notes := n.install(`{toolbox: {enabled: true}, persistence: {existingClaim: demo-kubereduce}}`)
	n.succeeds()
	n.contains(n.paste(notes), "_SUCCESS")
	n.equal("the three runs' results", n.kubectl("exec", toolbox, "--", "sh", "-c", "cat output/*/part-r-00000"), strings.Repeat(want, 3))
}

// checkHardened checks what the restricted level leaves open.
func (n *namespace) checkHardened(pod corev1.Pod) {
	n.Helper()
	container := pod.Spec.Containers[0]
	resources := container.Resources
	if !*container.SecurityContext.ReadOnlyRootFilesystem || pod.Spec.SecurityContext.FSGroup == nil ||
		resources.Requests.Cpu().IsZero() || resources.Limits.Memory().IsZero() || resources.Requests.StorageEphemeral().IsZero() {
		n.Errorf("%s lacks a read-only root, an fsGroup or resources", pod.Name)
	}
	hasToken := false
	for _, mount := range container.VolumeMounts {
		hasToken = hasToken || strings.HasSuffix(mount.MountPath, "kubernetes.io/serviceaccount")
	}
	n.equal(pod.Name+" has an API token", hasToken, pod.Labels[tasks] == "")
}

// These are the steps of "Your own files" in docs/kubernetes.md.
func TestOwnFilesInAndResultsOut(t *testing.T) {
	n := parallel(t)
	n.install(`{toolbox: {enabled: true}, suspend: true}`, "--wait")
	n.equal("Jobs", len(n.jobs("")), 0)
	n.kubectl("exec", toolbox, "--", "mkdir", "input")
	n.kubectl("cp", flights, toolbox+":/data/input/")
	n.kubectl("cp", "examples/wordcount/words.txt", toolbox+":/data/")

	for output, c := range map[string]struct {
		want string
		set  []string
	}{
		"departure_delay_count": {
			n.local("delaycount", "-DworkType=departure", flights),
			[]string{"--set=job=delaycount,conf.workType=departure,input=input"},
		},
		"output/arrival": {
			n.local("delaycount", "-DdelayType=arrival", flights),
			[]string{"--set=job=delaycount,conf.delayType=arrival,input=input/*"},
		},
		"words": {n.localTutorial(), append([]string{"--set=input=words.txt"}, tutorialScripts...)},
	} {
		n.helm(append([]string{
			"upgrade", "demo", chart, imageValues(), "-f", n.dir + "/small.yaml", "--set=toolbox.enabled=true,output=" + output,
			"--wait", "--wait-for-jobs",
		}, c.set...)...)
		copied := filepath.Join(n.TempDir(), "copy")
		n.kubectl("cp", toolbox+":"+output, copied)
		n.equal(output, n.parts(copied), c.want)
	}
}

func TestPlainManifests(t *testing.T) {
	n := parallel(t)
	want := n.local("delaycount", "-DworkType=departure", flights)
	apply := func(folder string) {
		manifests := strings.ReplaceAll(n.run("kubectl", "kustomize", folder), "kubereduce:dev", settings.Image)
		n.kubectl("apply", "-f", n.file("manifests.yaml", manifests))
	}
	apply("k8s/job")
	n.succeeds()
	apply("k8s/cronjob")
	n.kubectl("create", "job", "now", "--from=cronjob/kubereduce")
	n.succeeds()
	n.equal("both results", n.kubectl("exec", "kubereduce-toolbox-0", "--", "sh", "-c", "cat output/*/part-r-00000"), want+want)
}

func TestDevelopmentS3(t *testing.T) {
	n := parallel(t)
	n.kubectl("delete", "secret", "s3")
	n.kubectl("apply", "-k", "k8s/dev-s3")
	n.kubectl("rollout", "status", "deployment/dev-s3")
	// The pod's address works on a cluster with no DNS too.
	endpoint := "http://" + n.pods("app.kubernetes.io/name=dev-s3")[0].Status.PodIP + ":8333"
	n.install(`{output: s3://data/out, toolbox: {enabled: true}, env: {AWS_EC2_METADATA_DISABLED: true}}`, "--set=env.AWS_ENDPOINT_URL="+endpoint)
	n.succeeds()
	n.awaitToolbox(toolbox)
	n.equal("the result", n.kubectl("exec", toolbox, "--", "coordinator", "fs", "-cat", "s3://data/out/part-*"),
		n.local("delaycount", "-DworkType=departure", flights))

	out, err := n.try("kubectl", "-n", n.name, "exec", toolbox, "--", "env", "AWS_SECRET_ACCESS_KEY=wrong", "coordinator", "fs", "-ls", "s3://data/out")
	if err == nil {
		n.Errorf("the server takes a wrong key:\n%s", out)
	}
}
