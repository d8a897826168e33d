package storetest

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/fsouza/fake-gcs-server/fakestorage"

	"github.com/kubereduce/kubereduce/internal/store"
)

// GCS starts fake-gcs-server in this process. It checks no credentials.
func GCS(t testing.TB) Server {
	t.Helper()
	fake, err := fakestorage.NewServerWithOptions(fakestorage.Options{NoListener: true, Scheme: "http", PublicHost: "127.0.0.1"})
	must(t, err)
	fake.CreateBucketWithOpts(fakestorage.CreateBucketOpts{Name: bucketName})
	handler := &faithfulGCS{fake: fake.HTTPHandler(), chunks: map[string]*httptest.ResponseRecorder{}}
	return Server{Root: store.Location{Scheme: store.GCS, Bucket: bucketName}, Endpoint: serve(t, handler)}
}

// faithfulGCS adds what GCS promises and the emulator lacks: conditions on
// deletes and rewrites, requests that take effect in one step, and chunks that
// may be sent twice.
type faithfulGCS struct {
	mu     sync.Mutex
	fake   http.Handler
	chunks map[string]*httptest.ResponseRecorder // replies, by upload and range
}

func (g *faithfulGCS) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet {
		g.fake.ServeHTTP(w, r)
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	reply := g.change(r)
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = w.Write(reply.Body.Bytes())
}

func (g *faithfulGCS) change(r *http.Request) *httptest.ResponseRecorder {
	// With no old versions kept, a generation as an address does for one as a condition.
	query := r.URL.Query()
	if r.Method == http.MethodDelete {
		query.Set("generation", query.Get("ifGenerationMatch"))
	}
	query.Set("sourceGeneration", query.Get("ifSourceGenerationMatch"))
	r.URL.RawQuery = query.Encode()

	g.mu.Lock()
	defer g.mu.Unlock()
	chunk := query.Get("upload_id") + r.Header.Get("Content-Range")
	if reply, repeated := g.chunks[chunk]; repeated {
		return reply
	}
	reply := httptest.NewRecorder()
	g.fake.ServeHTTP(reply, r)
	if query.Has("upload_id") {
		g.chunks[chunk] = reply
	}
	return reply
}
