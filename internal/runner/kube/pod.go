package kube

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubereduce/kubereduce/internal/failure"
)

// stage is how far an attempt has come. It only rises.
type stage int

const (
	unborn stage = iota
	waiting
	running
	ended
	lost
)

func (s stage) over() bool { return s >= ended }

// verdict is what a pod's status says of its attempt.
type verdict struct {
	stage stage
	// text is how the attempt came to be over.
	text string
	// obstacle is why it waits, if the status tells.
	obstacle obstacle
	// fatal is set if every attempt would end the same way.
	fatal error
}

// obstacle keeps a task from starting: a plain cause, and Kubernetes' own words.
type obstacle struct{ cause, detail string }

func (o obstacle) String() string { return strings.TrimSuffix(o.cause+": "+o.detail, ": ") }

func assess(pod *corev1.Pod) verdict {
	var task corev1.ContainerState
	for _, status := range pod.Status.ContainerStatuses {
		if status.Name == taskName {
			task = status.State
		}
	}
	disruption := condition(pod, corev1.DisruptionTarget, corev1.ConditionTrue)
	switch {
	case task.Terminated != nil && task.Terminated.ExitCode == 0:
		return verdict{stage: ended, text: fmt.Sprintf("pod %s exited with status 0", pod.Name)}
	case task.Terminated != nil && task.Terminated.Reason == "OOMKilled":
		return verdict{stage: ended, text: fmt.Sprintf("pod %s ran out of memory (OOMKilled); raise %s, or lower -memory to leave scripts more of it",
			pod.Name, limitName(corev1.ResourceMemory))}
	case disruption != nil:
		return verdict{stage: lost, text: fmt.Sprintf("pod %s was evicted: %s", pod.Name, cmp.Or(disruption.Message, disruption.Reason))}
	// With no disruption it has passed a limit of its own, unless a node under pressure turned it away.
	case pod.Status.Reason == "Evicted" && !strings.HasPrefix(pod.Status.Message, "Pod was rejected"):
		return doomed(failure.Permanent, "pod %s filled its disk; raise %s: %s", pod.Name, limitName(corev1.ResourceEphemeralStorage), pod.Status.Message)
	case pod.DeletionTimestamp != nil:
		return deleted(pod)
	case pod.Status.Phase == corev1.PodFailed:
		return assessFailed(pod, task.Terminated)
	case task.Terminated != nil:
		return assessExit(pod, task.Terminated)
	case task.Running != nil:
		return verdict{stage: running}
	}
	return verdict{stage: waiting, obstacle: podObstacle(pod)}
}

func doomed(kind failure.Kind, format string, args ...any) verdict {
	err := kind.Errorf(format, args...)
	return verdict{stage: ended, text: err.Error(), fatal: err}
}

func deleted(pod *corev1.Pod) verdict {
	return verdict{stage: lost, text: fmt.Sprintf("pod %s was deleted", pod.Name)}
}

func limitName(resource corev1.ResourceName) string {
	return fmt.Sprintf("the chart's tasks.resources.limits.%s (or that limit in -pod-template)", resource)
}

func assessFailed(pod *corev1.Pod, exit *corev1.ContainerStateTerminated) verdict {
	for _, status := range pod.Status.InitContainerStatuses {
		if failed := status.State.Terminated; exit == nil && failed != nil && failed.ExitCode != 0 {
			return verdict{stage: ended, text: exitText(fmt.Sprintf("init container %s of pod %s", status.Name, pod.Name), failed)}
		}
	}
	switch {
	case pod.Status.Reason == "DeadlineExceeded":
		return verdict{stage: ended, text: fmt.Sprintf("pod %s ran past the activeDeadlineSeconds of its template", pod.Name)}
	case exit != nil && pod.Status.Reason == "":
		return assessExit(pod, exit)
	}
	return verdict{stage: lost, text: fmt.Sprintf("node %s gave up pod %s: %s %s", pod.Spec.NodeName, pod.Name, pod.Status.Reason, pod.Status.Message)}
}

func assessExit(pod *corev1.Pod, exit *corev1.ContainerStateTerminated) verdict {
	neverRan := exit.Reason == "StartError" || exit.Reason == "ContainerCannotRun"
	if neverRan && strings.Contains(exit.Message, taskProgram) {
		return doomed(failure.Usage,
			"the tasks' image has no %s; give -program-image, the image built from the Dockerfile, and an init container will supply it", taskProgram)
	}
	return verdict{stage: ended, text: exitText("pod "+pod.Name, exit)}
}

func exitText(who string, exit *corev1.ContainerStateTerminated) string {
	text := fmt.Sprintf("%s exited with status %d", who, exit.ExitCode)
	if message := strings.TrimSpace(exit.Message); message != "" {
		text += ": " + message
	}
	return text
}

func podObstacle(pod *corev1.Pod) obstacle {
	if unscheduled := condition(pod, corev1.PodScheduled, corev1.ConditionFalse); unscheduled != nil {
		return obstacle{"no node can take a task pod", unscheduled.Message}
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		wait := status.State.Waiting
		if wait == nil {
			continue
		}
		switch wait.Reason {
		case "", "ContainerCreating", "PodInitializing":
		case "ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName":
			return obstacle{fmt.Sprintf("the image %s cannot be pulled", status.Image), wait.Message}
		default:
			return obstacle{fmt.Sprintf("container %s cannot be started", status.Name), cmp.Or(wait.Message, wait.Reason)}
		}
	}
	return obstacle{}
}

// eventObstacle reads a warning about a Job or a pod.
func eventObstacle(event *corev1.Event) obstacle {
	switch {
	case strings.Contains(event.Message, "quota"):
		return obstacle{"the namespace's quota does not admit a task pod", event.Message}
	case strings.Contains(event.Message, "violates PodSecurity"):
		return obstacle{"the namespace's Pod Security level refuses task pods", event.Message}
	case event.Reason == "FailedCreate":
		return obstacle{"Kubernetes refuses to create task pods", event.Message}
	case event.Reason == "FailedMount" || event.Reason == "FailedAttachVolume":
		return obstacle{"a volume cannot be mounted", event.Message}
	}
	return obstacle{"a task pod cannot start", event.Message}
}

func condition(pod *corev1.Pod, kind corev1.PodConditionType, status corev1.ConditionStatus) *corev1.PodCondition {
	for i, c := range pod.Status.Conditions {
		if c.Type == kind && c.Status == status {
			return &pod.Status.Conditions[i]
		}
	}
	return nil
}
