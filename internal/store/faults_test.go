package store_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/store"
	"github.com/kubereduce/kubereduce/internal/store/storetest"
	"github.com/kubereduce/kubereduce/internal/store/storetest/proxy"
)

// behind returns a rig that goes through a proxy, for the same folder as r.
func (r rig) behind(config proxy.Config, options ...string) (rig, *proxy.Proxy) {
	server, p := r.server.Behind(r.T, config)
	r.Store = server.Store(r.T, append(options, "endpoint="+server.Endpoint)...)
	return r, p
}

func always(fault proxy.Fault) proxy.Config {
	return proxy.Config{Chances: map[proxy.Fault]float64{fault: 1}}
}

// nth gives a fault to one request, counted from 0.
func nth(n int, fault proxy.Fault) proxy.Config {
	return proxy.Config{Choose: func(r *http.Request) proxy.Fault {
		// An upload whose id was lost stays pending, with no parts.
		if n--; n != -1 || fault == proxy.LostReply && r.URL.Query().Has("uploads") {
			return proxy.None
		}
		return fault
	}}
}

// lifeOfAJob uses every kind of request, and leaves nothing behind.
func lifeOfAJob(r rig, data []byte) {
	r.ok(r.create("map", data, 6*mib).Commit())
	for _, ahead := range []int64{0, 4 * mib} {
		got, err := r.read(r.stat("map"), store.Range{Length: int64(len(data)), Ahead: ahead})
		r.ok(err)
		r.same(got, data)
	}
	revoked := r.stage("part", "a", nil)
	r.ok(r.Publish(r.Context(), r.stage("part", "b", data)))
	r.ok(r.Revoke(r.Context(), revoked.Ticket))
	r.is(r.Publish(r.Context(), revoked), store.ErrRevoked)
	r.holds("part", data)
	r.ok(r.Delete(r.Context(), r.put("small", nil)))
	r.hasOnly("map", "part")
	r.ok(r.RemoveAll(r.Context(), r.dir))
	r.hasOnly()
}

func TestEachRequestMayFail(t *testing.T) {
	onEachKind(t, []string{"fake-gcs", "minio"}, func(t *testing.T, server storetest.Server) {
		r, p := newRig(t, server).behind(proxy.Config{})
		lifeOfAJob(r, noise[:100])
		for n := range p.Counts().Requests {
			for _, fault := range []proxy.Fault{proxy.Reset, proxy.LostReply} {
				p.Configure(nth(n, fault))
				lifeOfAJob(r, noise[:100])
			}
		}
	})
}

func TestEveryReplyIsLostOnce(t *testing.T) {
	onEachKind(t, bucketKinds, func(t *testing.T, server storetest.Server) {
		lost := map[string]bool{}
		r, _ := newRig(t, server).behind(proxy.Config{Choose: func(r *http.Request) proxy.Fault {
			request := r.Method + r.RequestURI + r.Header.Get("Content-Range")
			if r.Method == http.MethodGet || r.URL.Query().Has("uploads") || lost[request] {
				return proxy.None
			}
			lost[request] = true
			return proxy.LostReply
		}})
		lifeOfAJob(r, noise)
	})
}

func TestRandomFaults(t *testing.T) {
	onEachKind(t, bucketKinds, func(t *testing.T, server storetest.Server) {
		chances := map[proxy.Fault]float64{proxy.Unavailable: 0.05, proxy.Throttled: 0.05, proxy.Reset: 0.05, proxy.Stall: 0.05}
		r, p := newRig(t, server).behind(proxy.Config{Seed: 2, Chances: chances, StallFor: 20 * time.Millisecond})
		lifeOfAJob(r, noise)
		if p.Counts().Faults == 0 {
			t.Error("the proxy caused no fault")
		}
	})
}

func TestARangeThatFitsItsMemoryIsAllAskedForBeforeItIsRead(t *testing.T) {
	direct := newRig(t, storetest.S3(t))
	object := direct.put("file", noise[:5*mib+1])
	last := make(chan struct{})
	r, _ := direct.behind(proxy.Config{Choose: func(r *http.Request) proxy.Fault {
		if strings.HasSuffix(r.Header.Get("Range"), fmt.Sprint("-", object.Size-1)) {
			close(last)
		}
		return proxy.None
	}})
	body, err := r.Open(t.Context(), object, store.Range{Length: object.Size, Ahead: object.Size})
	if err != nil {
		t.Fatal(err)
	}
	defer body.Close()
	select {
	case <-last:
	case <-time.After(time.Minute):
		t.Error("the end of the range was never asked for")
	}
}

func TestBrokenReadsResume(t *testing.T) {
	onEachKind(t, bucketKinds, func(t *testing.T, server storetest.Server) {
		direct := newRig(t, server)
		object := direct.put("file", noise[:mib])
		for _, fault := range []proxy.Fault{proxy.Reset, proxy.Stall} {
			var ranges []string
			r, _ := direct.behind(proxy.Config{Choose: func(r *http.Request) proxy.Fault {
				if ranges = append(ranges, r.Header.Get("Range")); len(ranges) == 1 {
					return fault
				}
				return proxy.None
			}}, "idle_timeout=300ms")
			got, err := r.read(object, store.Range{Length: mib})
			r.ok(err)
			r.same(got, noise[:mib])
			if want := fmt.Sprintf("bytes=%d-%d", mib/2, mib-1); !slices.Contains(ranges, want) {
				t.Errorf("asked for %q, want %q among them", ranges, want)
			}
		}
	})
}

func TestResumedReadStaysOnItsVersion(t *testing.T) {
	onEachKind(t, bucketKinds, func(t *testing.T, server storetest.Server) {
		direct := newRig(t, server)
		unpinned := store.Object{Location: direct.put("file", noise[:kib]).Location, Size: kib}
		r, _ := direct.behind(nth(0, proxy.Reset))
		reader := r.open(unpinned, store.Range{Length: kib})
		r.ok(errorOf(reader.Read(make([]byte, 1))))
		direct.put("file", noise[kib:2*kib])
		r.is(errorOf(io.ReadAll(reader)), store.ErrChanged)
	})
}

func TestSlowCallerIsNotAStall(t *testing.T) {
	direct := newRig(t, storetest.S3(t))
	object := direct.put("file", noise)
	r, p := direct.behind(proxy.Config{}, "idle_timeout=500ms")
	reader := r.open(object, store.Range{Length: object.Size})
	r.ok(errorOf(reader.Read(make([]byte, 1))))
	before := p.Counts().Requests
	time.Sleep(700 * time.Millisecond)
	r.ok(errorOf(io.ReadFull(reader, make([]byte, object.Size-1))))
	if after := p.Counts().Requests; after != before {
		t.Errorf("%d requests before the pause, %d after", before, after)
	}
}

func TestOutage(t *testing.T) {
	onEachKind(t, []string{"fake-gcs", "gofakes3"}, func(t *testing.T, server storetest.Server) {
		direct := newRig(t, server)
		object := direct.put("file", []byte("x"))
		for _, fault := range []proxy.Fault{proxy.Unavailable, proxy.Reset, proxy.Stall} {
			r, _ := direct.behind(always(fault), "retry_for=50ms", "idle_timeout=50ms")
			w, err := r.Create(t.Context(), r.dir.Join("large"), mib)
			r.ok(err)
			_, _ = w.Write(noise) // Commit reports a failed write too.
			for _, err := range []error{
				w.Commit(),
				r.Put(t.Context(), r.dir.Join("small"), nil),
				errorOf(r.List(t.Context(), r.dir, "")),
				errorOf(r.read(object, store.Range{Length: 1})),
			} {
				r.fails(err, failure.Outage, "kept failing")
				if errors.Is(err, io.EOF) || errors.Is(err, context.Canceled) {
					t.Errorf("%v passes for an end of file or a cancellation", err)
				}
			}
		}
		direct.hasOnly("file")
	})
}

func TestCancellationEndsARetry(t *testing.T) {
	for _, fault := range []proxy.Fault{proxy.Unavailable, proxy.Stall} {
		r, _ := newRig(t, storetest.S3(t)).behind(always(fault))
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		r.is(errorOf(r.Get(ctx, r.dir)), context.DeadlineExceeded)
		cancel()
	}
}

func TestRequestCounts(t *testing.T) {
	direct := newRig(t, storetest.S3(t))
	object := direct.put("file", noise[:8*mib])
	r, p := direct.behind(proxy.Config{})
	expect := func(what string, want int) {
		t.Helper()
		if got := p.Counts().Requests; got != want {
			t.Errorf("%s took %d requests, want %d", what, got, want)
		}
		p.Configure(proxy.Config{})
	}
	for span, want := range map[store.Range]int{
		{Length: 0, Ahead: mib}:             0,
		{Length: mib, Ahead: 32 * mib}:      1,
		{Length: 8 * mib}:                   1,
		{Length: 8 * mib, Ahead: 128 * kib}: 1,
		{Length: 8 * mib, Ahead: 32 * mib}:  3,
	} {
		r.ok(errorOf(r.read(object, span)))
		expect(fmt.Sprintf("reading %+v", span), want)
	}
	r.ok(r.create("small", noise[:mib], 16*mib).Commit())
	expect("a small file", 1)
	r.ok(r.Delete(t.Context(), store.Object{Location: object.Location}, store.Object{Location: r.dir.Join("small")}))
	expect("deleting two files", 1)
}

func TestReadAheadStartsAtOnceAndInParallel(t *testing.T) {
	direct := newRig(t, storetest.S3(t))
	object := direct.put("file", noise)
	for ahead, want := range map[int64]int{128 * kib: 1, 4 * mib: 2, 12 * mib: 4} {
		r, p := direct.behind(always(proxy.Stall))
		reader := r.open(object, store.Range{Length: object.Size, Ahead: ahead})
		for deadline := time.Now().Add(30 * time.Second); p.Counts().MostAtOnce < want; time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("with %d bytes ahead the proxy saw %+v, want %d requests at once", ahead, p.Counts(), want)
			}
		}
		r.ok(reader.Close())
	}
}
