//go:build cluster

package cluster_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"sync/atomic"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/client-go/rest"
)

// unreliableAPI stands between a coordinator and the API server.
type unreliableAPI struct {
	server *httptest.Server
	away   atomic.Bool
	// leavesAtCreate makes it pass on the next request to create something, and leave without answering.
	leavesAtCreate atomic.Bool
}

func (l *laptop) throughUnreliableAPI() *unreliableAPI {
	target, err := url.Parse(config.Host)
	l.check(err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.FlushInterval = -1
	proxy.Transport, err = rest.TransportFor(config)
	l.check(err)

	api := &unreliableAPI{}
	api.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && api.leavesAtCreate.Swap(false) {
			proxy.ServeHTTP(httptest.NewRecorder(), r)
			api.leaveForAMinute()
		}
		if api.away.Load() {
			panic(http.ErrAbortHandler)
		}
		proxy.ServeHTTP(w, r)
	}))
	l.Cleanup(api.server.Close)
	l.cmd.Env = append(os.Environ(), "KUBECONFIG="+l.file("kubeconfig", `
current-context: proxy
contexts: [{name: proxy, context: {cluster: proxy}}]
clusters: [{name: proxy, cluster: {server: "`+api.server.URL+`"}}]`))
	return api
}

func (api *unreliableAPI) leaveForAMinute() {
	api.away.Store(true)
	api.server.CloseClientConnections()
	time.AfterFunc(time.Minute, func() { api.away.Store(false) })
}

func TestJobDeletedWhileTheAPIServerIsAway(t *testing.T) {
	n := mostlyWaiting(t)
	l := n.gated("")
	api := l.throughUnreliableAPI()
	l.start()
	gated := n.awaitGate()
	api.leaveForAMinute()
	n.kubectl("delete", "job", gated.Labels[batchv1.JobNameLabel])
	n.openGate(n.awaitGate(gated))
	n.checkExact(l.exits(0))
	n.awaitNothingLeft()
}

func TestAPIServerLeavesWhileAJobIsCreated(t *testing.T) {
	n := mostlyWaiting(t)
	l := n.gated("", "-start-timeout", "30s")
	api := l.throughUnreliableAPI()
	api.leavesAtCreate.Store(true)
	l.start().awaitOutput("does not answer")
	gated := n.awaitGate()
	n.await("the API server's return", func() bool { return !api.away.Load() })
	n.openGate(gated)
	log := l.exits(0)
	n.checkExact(log)
	n.contains(log, counter("Launched map tasks", 3))
	n.awaitNothingLeft()
}
