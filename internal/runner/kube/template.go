package kube

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/yaml"

	"github.com/kubereduce/kubereduce/internal/conf"
	"github.com/kubereduce/kubereduce/internal/runner"
)

const (
	taskName    = "task"
	taskProgram = "/usr/local/bin/task"
	// suppliedProgram is where the init container puts the program for an image that lacks it.
	suppliedProgram = "/kubereduce/task"
	scratchDir      = "/tmp"
	nonRootID       = 65532
)

// taskTemplate completes the user's pod template. What the user set stays.
func taskTemplate(options runner.ClusterOptions) (*corev1.PodTemplateSpec, error) {
	template := &corev1.PodTemplateSpec{}
	if err := yaml.UnmarshalStrict(options.PodTemplate, template); err != nil {
		return nil, fmt.Errorf("the pod template must hold a pod's metadata and spec, and nothing else: %w", err)
	}
	pod := &template.Spec
	switch {
	case len(pod.Containers) == 0:
		pod.Containers = []corev1.Container{{Name: taskName}}
	case len(pod.Containers) == 1:
		pod.Containers[0].Name = taskName
	case taskContainer(pod) == nil:
		return nil, fmt.Errorf("the pod template has several containers, so one must be named %s", taskName)
	}

	task := taskContainer(pod)
	if task.Image = cmp.Or(options.Image, task.Image, options.ProgramImage); task.Image == "" {
		return nil, errors.New("tasks on Kubernetes need an image: give -image, such as the one built from the Dockerfile")
	}
	task.Command, task.Args = []string{taskProgram}, nil
	task.TerminationMessagePolicy = corev1.TerminationMessageFallbackToLogsOnError
	pod.RestartPolicy = corev1.RestartPolicyNever
	restrict(pod)
	if task.Resources.Requests == nil && task.Resources.Limits == nil {
		task.Resources = defaultResources()
	}
	addScratch(pod, task)
	if options.ProgramImage != "" && options.ProgramImage != task.Image {
		supplyProgram(pod, task, options.ProgramImage)
	}
	return template, nil
}

func taskContainer(pod *corev1.PodSpec) *corev1.Container {
	i := slices.IndexFunc(pod.Containers, func(c corev1.Container) bool { return c.Name == taskName })
	if i < 0 {
		return nil
	}
	return &pod.Containers[i]
}

// restrict meets the restricted Pod Security level wherever the template is silent.
func restrict(pod *corev1.PodSpec) {
	pod.AutomountServiceAccountToken = cmp.Or(pod.AutomountServiceAccountToken, new(false))
	pod.EnableServiceLinks = cmp.Or(pod.EnableServiceLinks, new(false))
	pod.SecurityContext = cmp.Or(pod.SecurityContext, &corev1.PodSecurityContext{
		RunAsNonRoot:        new(true),
		RunAsUser:           new(int64(nonRootID)),
		RunAsGroup:          new(int64(nonRootID)),
		FSGroup:             new(int64(nonRootID)),
		FSGroupChangePolicy: new(corev1.FSGroupChangeOnRootMismatch),
		SeccompProfile:      &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	})
	for _, containers := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range containers {
			containers[i].SecurityContext = cmp.Or(containers[i].SecurityContext, &corev1.SecurityContext{
				AllowPrivilegeEscalation: new(false),
				ReadOnlyRootFilesystem:   new(true),
				Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
			})
		}
	}
}

func defaultResources() corev1.ResourceRequirements {
	return corev1.ResourceRequirements{
		Requests: corev1.ResourceList{
			corev1.ResourceCPU:              resource.MustParse("500m"),
			corev1.ResourceMemory:           resource.MustParse("1Gi"),
			corev1.ResourceEphemeralStorage: resource.MustParse("1Gi"),
		},
		Limits: corev1.ResourceList{
			corev1.ResourceMemory:           resource.MustParse("1Gi"),
			corev1.ResourceEphemeralStorage: resource.MustParse("20Gi"),
		},
	}
}

func addScratch(pod *corev1.PodSpec, task *corev1.Container) {
	if !slices.ContainsFunc(task.VolumeMounts, func(m corev1.VolumeMount) bool { return path.Clean(m.MountPath) == scratchDir }) {
		task.VolumeMounts = append(task.VolumeMounts, addEmptyDir(pod, "kubereduce-scratch", scratchDir))
	}
	if !slices.ContainsFunc(task.Env, func(v corev1.EnvVar) bool { return v.Name == "TMPDIR" }) {
		task.Env = append(task.Env, corev1.EnvVar{Name: "TMPDIR", Value: scratchDir})
	}
}

func supplyProgram(pod *corev1.PodSpec, task *corev1.Container, image string) {
	mount := addEmptyDir(pod, "kubereduce-program", path.Dir(suppliedProgram))
	pod.InitContainers = append(pod.InitContainers, corev1.Container{
		Name:                     "install-task",
		Image:                    image,
		ImagePullPolicy:          task.ImagePullPolicy,
		Command:                  []string{taskProgram, "install", suppliedProgram},
		Resources:                task.Resources,
		SecurityContext:          task.SecurityContext,
		VolumeMounts:             []corev1.VolumeMount{mount},
		TerminationMessagePolicy: task.TerminationMessagePolicy,
	})
	mount.ReadOnly = true
	task.VolumeMounts = append(task.VolumeMounts, mount)
	task.Command = []string{suppliedProgram}
}

func addEmptyDir(pod *corev1.PodSpec, name, dir string) corev1.VolumeMount {
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}})
	return corev1.VolumeMount{Name: name, MountPath: dir}
}

// literalSecrets names the variables that seem to hold a credential rather than the path of one.
func literalSecrets(template *corev1.PodTemplateSpec) (names []string) {
	for _, variable := range taskContainer(&template.Spec).Env {
		if conf.HoldsSecret(variable.Name, variable.Value) {
			names = append(names, variable.Name)
		}
	}
	return names
}
