package kube

import (
	"context"
	"errors"
	"net/http"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

const requestTimeout = 15 * time.Second

// collection is the objects of one kind in one namespace. client-go's typed clients
// would link every API group, and register them all whenever the program starts.
type collection struct {
	client          rest.Interface
	namespace, name string
}

// dial returns the collections that the runner uses. It sends no request.
func dial(config *rest.Config, namespace string) (jobs, pods, events collection, err error) {
	scheme := runtime.NewScheme()
	httpClient, err := rest.HTTPClientFor(config)
	if err := errors.Join(err, batchv1.AddToScheme(scheme), corev1.AddToScheme(scheme)); err != nil {
		return jobs, pods, events, err
	}
	batch, batchErr := groupClient(*config, httpClient, scheme, "/apis", batchv1.SchemeGroupVersion)
	core, coreErr := groupClient(*config, httpClient, scheme, "/api", corev1.SchemeGroupVersion)
	return collection{batch, namespace, "jobs"}, collection{core, namespace, "pods"}, collection{core, namespace, "events"}, errors.Join(batchErr, coreErr)
}

func groupClient(config rest.Config, httpClient *http.Client, scheme *runtime.Scheme, path string, group schema.GroupVersion) (rest.Interface, error) {
	config.APIPath, config.GroupVersion = path, &group
	config.ContentType, config.AcceptContentTypes = runtime.ContentTypeProtobuf, runtime.ContentTypeProtobuf+","+runtime.ContentTypeJSON
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	return rest.RESTClientForConfigAndClient(&config, httpClient)
}

func (c collection) request(verb string) *rest.Request {
	return c.client.Verb(verb).Namespace(c.namespace).Resource(c.name).Timeout(requestTimeout)
}

func (c collection) get(ctx context.Context, name string, into runtime.Object) error {
	return c.request(http.MethodGet).Name(name).Do(ctx).Into(into)
}

func (c collection) list(ctx context.Context, options metav1.ListOptions, into runtime.Object) error {
	return c.request(http.MethodGet).VersionedParams(&options, metav1.ParameterCodec).Do(ctx).Into(into)
}

func (c collection) create(ctx context.Context, object, into runtime.Object) error {
	return c.request(http.MethodPost).Body(object).Do(ctx).Into(into)
}

func (c collection) delete(ctx context.Context, name string, options metav1.DeleteOptions) error {
	return c.request(http.MethodDelete).Name(name).Body(&options).Do(ctx).Error()
}

// informer follows the objects with some labels. Its requests have no time limit.
func (c collection) informer(selector string, example runtime.Object) cache.SharedInformer {
	source := cache.NewFilteredListWatchFromClient(c.client, c.name, c.namespace, func(options *metav1.ListOptions) {
		options.LabelSelector = selector
	})
	return cache.NewSharedInformer(source, example, 0)
}
