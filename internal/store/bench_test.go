package store_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/kubereduce/kubereduce/internal/store"
	"github.com/kubereduce/kubereduce/internal/store/storetest"
	"github.com/kubereduce/kubereduce/internal/store/storetest/proxy"
)

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// BenchmarkDistantRead reads one split at S3's latency and rate per connection.
// The server only copies from memory, to leave the CPU to the reader.
func BenchmarkDistantRead(b *testing.B) {
	data := make([]byte, 128*mib)
	origin := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
	}))
	defer origin.Close()
	server := storetest.Server{Root: store.Location{Scheme: store.S3, Bucket: "distant"}, Endpoint: origin.URL}
	server, _ = server.Behind(b, proxy.Config{Latency: 30 * time.Millisecond, BytesPerSecond: 80e6})
	s, object := server.Store(b), store.Object{Location: server.Root.Join("file"), Size: int64(len(data))}

	for _, ahead := range []int64{0, 16, 32, 64} {
		b.Run(fmt.Sprintf("ahead=%dMiB", ahead), func(b *testing.B) {
			b.SetBytes(object.Size)
			for b.Loop() {
				reader, err := s.Open(b.Context(), object, store.Range{Length: object.Size, Ahead: ahead * mib})
				check(b, err)
				check(b, errorOf(io.CopyBuffer(struct{ io.Writer }{io.Discard}, reader, make([]byte, mib))))
				check(b, reader.Close())
			}
		})
	}
}

func BenchmarkSmallFiles(b *testing.B) {
	server := storetest.Files(b)
	s := server.Store(b)
	for i := range 20_000 {
		check(b, s.Put(b.Context(), server.Root.Join(fmt.Sprint(i)), noise[:kib]))
	}
	for b.Loop() {
		files, err := store.Walk(b.Context(), s, server.Root)
		check(b, err)
		for _, file := range files {
			check(b, errorOf(store.ReadAll(b.Context(), s, file, 0, file.Size)))
		}
	}
}
