package runner

import (
	"context"
	"time"
)

// ClusterOptions are the user's settings for running on Kubernetes.
type ClusterOptions struct {
	// Namespace defaults to that of the pod, or of the kubeconfig's context.
	Namespace string
	// Image runs the tasks. It overrides the template's.
	Image string
	// ProgramImage supplies the task program, when Image does not hold it.
	ProgramImage string
	// PodTemplate is a PodTemplateSpec, as YAML or JSON, that task pods start from.
	PodTemplate []byte
	// StartTimeout is how long tasks may wait for pods while none is running.
	StartTimeout time.Duration
	// OwnJob names the Job that this process is a pod of, if any.
	OwnJob string
}

// OwnJob describes the Kubernetes Job that the coordinator runs in.
type OwnJob struct {
	UID     string
	Created time.Time
	// Scheduled is the CronJob's time for this run, in its zone, or else zero.
	Scheduled time.Time
	// RerunCommand returns a shell command that runs this Job again for the
	// given time, or "" if there is none.
	RerunCommand func(at time.Time) string
	// End tells a coordinator that has been stopped why the Job will start no
	// other, or "" if it will.
	End func() string
}

// Cluster is a Runner on Kubernetes.
type Cluster interface {
	Runner
	// Describe says where tasks will run: the context, the namespace and the image.
	Describe() string
	// Image returns the image that runs the tasks.
	Image() string
	// OwnJob returns nil unless the coordinator is itself a pod of a Job.
	OwnJob() *OwnJob
	// MemoryLimit returns the bytes that a task's container may use, or 0 if it has no limit.
	MemoryLimit() int64
	// Shares reports whether task pods see this process's files at a local path.
	Shares(path string) bool
	// Close ends the watching. It leaves alone the rounds that were not stopped or released,
	// and fails if it has to leave others.
	Close() error
}

// Connect opens a Cluster. It exists so that only the main package links client-go.
type Connect func(context.Context, ClusterOptions) (Cluster, error)
