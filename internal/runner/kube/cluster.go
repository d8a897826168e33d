// Package kube runs rounds of tasks as Indexed Jobs.
//
// A Job never retries an index and never gives up on the others, because the
// coordinator decides what runs again. One watch on Jobs and one on pods tell
// what became of each attempt; Kubernetes events are read only to explain a wait.
package kube

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/runner"
)

type cluster struct {
	api          *api
	template     *corev1.PodTemplateSpec
	startTimeout time.Duration
	// own is the Job that this process is a pod of, or nil.
	own *batchv1.Job
	// id labels this coordinator's Jobs and pods. A successor in the same Job has the same one.
	id string

	events  *runner.Queue
	watches watches
	cancel  context.CancelFunc
	workers sync.WaitGroup

	mu     sync.Mutex
	rounds map[string]*round
	// discarded holds the Jobs that are yet to be deleted.
	discarded map[string]bool
	// outage is set while the API server does not answer.
	outage error
	// progressed is when a task was last running, or none was waiting.
	progressed time.Time
	// proven means that a pod of the template has started.
	proven bool
	// blind is why a watch last failed.
	blind error
	shown map[string]bool
}

// Connect opens the cluster of the kubeconfig's current context, or the one
// that this process runs in. It is a [runner.Connect].
func Connect(ctx context.Context, options runner.ClusterOptions) (_ runner.Cluster, err error) {
	// The watches outlive ctx, since rounds are stopped after a signal has ended it.
	background, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer func() {
		if err != nil {
			cancel()
		}
	}()
	c := &cluster{
		startTimeout: options.StartTimeout,
		id:           protocol.NewID(),
		events:       runner.NewQueue(background),
		cancel:       cancel,
		discarded:    map[string]bool{},
		rounds:       map[string]*round{},
		progressed:   time.Now(),
		shown:        map[string]bool{},
	}
	if c.api, err = newAPI(options.Namespace, c.notice); err != nil {
		return nil, err
	}
	if options.OwnJob != "" {
		if c.own, err = c.api.awaitJob(ctx, options.OwnJob); err != nil {
			return nil, fmt.Errorf("read the coordinator's own Job: %w", err)
		}
		c.id = string(c.own.UID)
		own := ownContainer(c.own)
		options.ProgramImage = cmp.Or(options.ProgramImage, own.Image)
	}
	if c.template, err = taskTemplate(options); err != nil {
		return nil, failure.Usage.Mark(err)
	}
	if c.own == nil {
		// Someone is at the keyboard, and wants to hear of a wrong context at once.
		if err := c.api.jobs.list(ctx, metav1.ListOptions{Limit: 1}, new(batchv1.JobList)); err != nil {
			return nil, c.api.explain(err)
		}
	}
	for _, name := range literalSecrets(c.template) {
		c.notice("the pod template holds the value of " + name + ", which anyone who can read Jobs will see; use a secretKeyRef")
	}

	if err := c.watch(background); err != nil {
		return nil, err
	}
	c.workers.Go(func() { c.patrol(background) })
	return c, nil
}

func (c *cluster) Describe() string {
	return fmt.Sprintf("%s, namespace %s, image %s", c.api.where, c.api.namespace, c.Image())
}

func (c *cluster) Image() string { return taskContainer(&c.template.Spec).Image }

func (c *cluster) MemoryLimit() int64 {
	return taskContainer(&c.template.Spec).Resources.Limits.Memory().Value()
}

func (c *cluster) Events() <-chan runner.Event { return c.events.Events() }

func (c *cluster) Close() error {
	c.cancel()
	c.workers.Wait()
	return c.finishDiscarding()
}

// notice tells the user something, once.
func (c *cluster) notice(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.noticeOnce(text, text)
}

// noticeOnce shows the first text of each topic. The caller holds mu.
func (c *cluster) noticeOnce(topic, text string) {
	if !c.shown[topic] {
		c.shown[topic] = true
		c.events.Put(runner.Event{Kind: runner.Notice, Text: text})
	}
}
