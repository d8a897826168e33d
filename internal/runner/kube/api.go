package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/pause"
)

const (
	retryInterval = 2 * time.Second
	// outageLimit is how long the API server may stay away.
	outageLimit = 5 * time.Minute
	// refusalLimit allows for a new RoleBinding, and for an API server that has just started.
	refusalLimit = 5 * time.Second

	neededRights = "the coordinator needs a Role that lets it create, get, list, watch and delete jobs; " +
		"list, watch and delete pods; and list events"
)

// api is the little of Kubernetes that the runner uses, in one namespace.
type api struct {
	where     string
	namespace string

	jobs, pods, events collection
}

type warningHandler func(text string)

func (h warningHandler) HandleWarningHeader(_ int, _, text string) { h("Kubernetes warns: " + text) }

func newAPI(namespace string, warn warningHandler) (*api, error) {
	// client-go would write to stderr what the runner reports in its own words.
	klog.SetLogger(klog.Logger{})

	overrides := &clientcmd.ConfigOverrides{}
	overrides.Context.Namespace = namespace
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), overrides)
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, failure.Usage.Errorf("no Kubernetes cluster is configured: set KUBECONFIG, or choose a context with kubectl config use-context")
	}
	if err != nil {
		return nil, failure.Usage.Errorf("read the kubeconfig: %w", err)
	}
	config.UserAgent = "kubereduce"
	config.QPS, config.Burst = 20, 50
	config.WarningHandler = warn

	a := &api{where: "this cluster"}
	if raw, err := loader.RawConfig(); err == nil && raw.CurrentContext != "" {
		a.where = "context " + raw.CurrentContext
	}
	if a.namespace, _, err = loader.Namespace(); err == nil {
		a.jobs, a.pods, a.events, err = dial(config, a.namespace)
	}
	if err != nil {
		return nil, failure.Usage.Errorf("%s: %w", a.where, err)
	}
	return a, nil
}

// isOutage reports whether err says nothing about the request itself.
func isOutage(err error) bool {
	status, answered := errors.AsType[*apierrors.StatusError](err)
	if !answered {
		return err != nil
	}
	code := status.Status().Code
	return code >= http.StatusInternalServerError ||
		code == http.StatusTooManyRequests || code == http.StatusRequestTimeout ||
		apierrors.IsConflict(err) // Creating an object updates a quota, which can conflict.
}

func isRefusal(err error) bool { return apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) }

// explain puts an error of the API in plain words, and gives it its kind.
func (a *api) explain(err error) error {
	switch {
	case errors.Is(err, context.Canceled):
		return err
	case isOutage(err):
		return failure.Outage.Errorf("the Kubernetes API server of %s does not answer: %w", a.where, err)
	case apierrors.IsUnauthorized(err):
		return failure.Usage.Errorf("%s does not accept the credentials: %w", a.where, err)
	case apierrors.IsForbidden(err) && strings.Contains(err.Error(), " cannot "):
		return failure.Usage.Errorf("a permission is missing: %w; %s", err, neededRights)
	}
	return failure.Usage.Errorf("Kubernetes refuses: %w", err)
}

// retry repeats a request through an outage.
func (a *api) retry(ctx context.Context, request func() error) error {
	var refused time.Duration
	for began := time.Now(); ; {
		err := request()
		if err == nil {
			return nil
		}
		if isRefusal(err) {
			refused += retryInterval
		}
		if !isOutage(err) && !isRefusal(err) || refused > refusalLimit || time.Since(began) > outageLimit {
			return a.explain(err)
		}
		if pause.For(ctx, retryInterval) != nil {
			return fmt.Errorf("%w, after: %w", context.Cause(ctx), err)
		}
	}
}

func (a *api) awaitJob(ctx context.Context, name string) (*batchv1.Job, error) {
	job := new(batchv1.Job)
	return job, a.retry(ctx, func() error { return a.jobs.get(ctx, name, job) })
}

// lastFailure returns the newest event that tells of a failure to do with an object, or nil.
func (a *api) lastFailure(ctx context.Context, object types.UID) (*corev1.Event, error) {
	var list corev1.EventList
	if err := a.events.list(ctx, metav1.ListOptions{FieldSelector: "type=Warning,involvedObject.uid=" + string(object)}, &list); err != nil {
		return nil, err
	}
	// Other warnings hold nothing up, and a pod's status tells whether it is still unscheduled.
	failures := slices.DeleteFunc(list.Items, func(e corev1.Event) bool {
		return !strings.HasPrefix(e.Reason, "Failed") || e.Reason == "FailedScheduling"
	})
	if len(failures) == 0 {
		return nil, nil
	}
	return new(slices.MaxFunc(failures, func(a, b corev1.Event) int {
		return a.LastTimestamp.Compare(b.LastTimestamp.Time)
	})), nil
}
