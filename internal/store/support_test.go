package store_test

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/store"
	"github.com/kubereduce/kubereduce/internal/store/storetest"
)

const (
	kib = 1 << 10
	mib = 1 << 20
)

// noise is data in which any misplaced byte shows.
var noise = func() []byte {
	data := make([]byte, 11*mib+123)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}()

// rig is a store, a folder on it and a test to fail.
type rig struct {
	*testing.T
	store.Store
	server storetest.Server
	dir    store.Location
}

func newRig(t *testing.T, server storetest.Server, options ...string) rig {
	return rig{t, server.Store(t, options...), server, server.Root.Join(t.Name())}
}

func onEachKind(t *testing.T, kinds []string, test func(*testing.T, storetest.Server)) {
	for _, kind := range kinds {
		t.Run(kind, func(t *testing.T) { test(t, storetest.Kinds[kind](t)) })
	}
}

var (
	allKinds    = slices.Sorted(maps.Keys(storetest.Kinds))
	bucketKinds = []string{"fake-gcs", "gofakes3", "minio"}
)

func (r rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r rig) is(err, want error) {
	r.Helper()
	if !errors.Is(err, want) {
		r.Fatalf("got error %v, want %v", err, want)
	}
}

func (r rig) fails(err error, kind failure.Kind, words string) {
	r.Helper()
	if err == nil || failure.KindOf(err) != kind || !strings.Contains(err.Error(), words) || errors.Is(err, store.ErrNotFound) {
		r.Errorf("got %s error %v, want %s error with %q", failure.KindOf(err), err, kind, words)
	}
}

func (r rig) stat(name string) store.Object {
	r.Helper()
	object, err := r.Stat(r.Context(), r.dir.Join(name))
	r.ok(err)
	return object
}

func (r rig) put(name string, data []byte) store.Object {
	r.Helper()
	r.ok(r.Put(r.Context(), r.dir.Join(name), data))
	return r.stat(name)
}

func (r rig) holds(name string, want []byte) {
	r.Helper()
	got, err := r.Get(r.Context(), r.dir.Join(name))
	r.ok(err)
	r.same(got, want)
}

func (r rig) same(got, want []byte) {
	r.Helper()
	if !bytes.Equal(got, want) {
		r.Fatalf("got %d bytes %.20q, want %d bytes %.20q", len(got), got, len(want), want)
	}
}

func (r rig) open(object store.Object, span store.Range) io.ReadCloser {
	r.Helper()
	reader, err := r.Open(r.Context(), object, span)
	r.ok(err)
	r.Cleanup(func() { _ = reader.Close() })
	return reader
}

func (r rig) read(object store.Object, span store.Range) ([]byte, error) {
	reader, err := r.Open(r.Context(), object, span)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return io.ReadAll(reader)
}

// write uses pieces that line up with no part or block.
func (r rig) write(w io.Writer, data []byte) {
	r.Helper()
	for piece := range slices.Chunk(data, 300_001) {
		_, err := w.Write(piece)
		r.ok(err)
	}
}

func (r rig) create(name string, data []byte, memory int64) store.Writer {
	r.Helper()
	w, err := r.Create(r.Context(), r.dir.Join(name), memory)
	r.ok(err)
	r.write(w, data)
	return w
}

func (r rig) startStage(name, attempt string, data []byte) store.StageWriter {
	r.Helper()
	w, err := r.Stage(r.Context(), r.dir.Join(name), r.dir.Join("tickets", attempt), 8*mib)
	r.ok(err)
	r.write(w, data)
	return w
}

func (r rig) stage(name, attempt string, data []byte) store.Staged {
	r.Helper()
	w := r.startStage(name, attempt, data)
	defer w.Abort()
	staged, err := w.Finish()
	r.ok(err)
	return staged
}

// names gives paths from r.dir, with a slash after a folder.
func (r rig) names(objects []store.Object, err error) (names []string) {
	r.Helper()
	r.ok(err)
	for _, object := range objects {
		name := strings.TrimPrefix(object.Location.Key, r.dir.Key+"/")
		if object.IsDir {
			name += "/"
		}
		names = append(names, name)
	}
	return names
}

func (r rig) lists(dir, prefix string, want ...string) {
	r.Helper()
	if got := r.names(r.List(r.Context(), r.dir.Join(dir), prefix)); !slices.Equal(got, want) {
		r.Fatalf("List(%q, %q) = %q, want %q", dir, prefix, got, want)
	}
}

func (r rig) hasFiles(want ...string) {
	r.Helper()
	if got := r.names(store.Walk(r.Context(), r.Store, r.dir)); !slices.Equal(got, want) {
		r.Fatalf("the files are %q, want %q", got, want)
	}
}

// hasOnly is hasFiles with no upload pending either.
func (r rig) hasOnly(want ...string) {
	r.Helper()
	r.hasFiles(want...)
	for _, key := range r.server.PendingUploads(r.T) {
		if strings.HasPrefix(key, r.dir.Key+"/") {
			r.Fatalf("an upload to %s is pending", key)
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }
