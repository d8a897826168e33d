// Package storetest gives a test an empty store of any kind. Servers listen on
// loopback and stop when the test ends.
package storetest

import (
	"cmp"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/kubereduce/kubereduce/internal/store"
	"github.com/kubereduce/kubereduce/internal/store/storetest/proxy"
)

const (
	bucketName = "test-bucket"
	accessKey  = "testkey"
	secretKey  = "testsecret"
)

// Server is a store that a test has to itself.
type Server struct {
	// Root is an empty bucket or folder.
	Root store.Location
	// Endpoint is the server's URL.
	Endpoint string
}

// Kinds starts each kind of store, by name.
var Kinds = map[string]func(testing.TB) Server{"files": Files, "gofakes3": S3, "fake-gcs": GCS, "minio": MinIO}

// Files returns a temporary folder. Its endpoint refuses everything, and is
// there so that a stray bucket location reaches no real cloud.
func Files(t testing.TB) Server {
	t.Helper()
	root, err := store.Parse(t.TempDir(), store.Location{})
	must(t, err)
	return Server{Root: root.Real(), Endpoint: serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "this test has no bucket", http.StatusForbidden)
	}))}
}

// Env returns the NAME=value pairs with which a process reaches s and no real
// cloud. For a test with S3 and GCS together, pass the other server too.
func (s Server) Env(others ...Server) []string {
	endpoints := map[string]string{}
	for _, other := range others {
		endpoints[other.Root.Scheme] = other.Endpoint
	}
	return []string{
		"AWS_ENDPOINT_URL=" + cmp.Or(endpoints[store.S3], s.Endpoint),
		"AWS_ACCESS_KEY_ID=" + accessKey,
		"AWS_SECRET_ACCESS_KEY=" + secretKey,
		"AWS_EC2_METADATA_DISABLED=true",
		"AWS_CONFIG_FILE=" + os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
		"AWS_ENDPOINT_URL_S3=", "AWS_PROFILE=", "AWS_REGION=", "AWS_DEFAULT_REGION=", "AWS_SESSION_TOKEN=",
		"STORAGE_EMULATOR_HOST=" + strings.TrimPrefix(cmp.Or(endpoints[store.GCS], s.Endpoint), "http://"),
	}
}

// Setenv puts [Server.Env] in the test's own environment, which rules out t.Parallel.
func (s Server) Setenv(t testing.TB, others ...Server) {
	t.Helper()
	for _, pair := range s.Env(others...) {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
}

// Store calls [Server.Setenv] and returns a new store. Each option, such as
// "retry_for=1s", is for the bucket; files ignore them.
func (s Server) Store(t testing.TB, options ...string) store.Store {
	t.Helper()
	s.Setenv(t)
	var buckets []string
	if !s.Root.IsLocal() {
		buckets = append(buckets, s.Root.String()+"?"+strings.Join(options, "&"))
	}
	result, err := store.New(buckets)
	must(t, err)
	return result
}

// Behind starts a proxy, and returns s as it is reached through that.
func (s Server) Behind(t testing.TB, config proxy.Config) (Server, *proxy.Proxy) {
	t.Helper()
	p, err := proxy.Start(s.Endpoint, config)
	must(t, err)
	t.Cleanup(p.Close)
	s.Endpoint = p.URL
	return s, p
}

func serve(t testing.TB, handler http.Handler) (endpoint string) {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0) // A reader that hangs up is no news.
	server.Start()
	t.Cleanup(server.Close)
	return server.URL
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
