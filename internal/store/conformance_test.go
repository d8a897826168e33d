package store_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"testing"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/store"
	"github.com/kubereduce/kubereduce/internal/store/storetest"
)

func TestConformance(t *testing.T) {
	tests := map[string]func(rig){
		"put": testPut, "missing": testMissing, "list": testList, "odd keys": testOddKeys,
		"ranges": testRanges, "changed": testChanged, "create": testCreate, "abort": testAbort,
		"cancel": testCancel, "delete": testDelete, "remove all": testRemoveAll,
		"publish": testPublish, "proof": testProof, "revoke": testRevoke,
		"revoke unfinished": testRevokeUnfinished, "revoke races": testRevokeRaces,
	}
	onEachKind(t, allKinds, func(t *testing.T, server storetest.Server) {
		for name, test := range tests {
			t.Run(name, func(t *testing.T) { test(newRig(t, server, "retry_for=2s")) })
		}
	})
}

func testPut(r rig) {
	versions := map[string]bool{}
	for _, text := range []string{"", "one", "two"} {
		object := r.put("a/file", []byte(text))
		r.holds("a/file", []byte(text))
		if object.Size != int64(len(text)) || object.Location != r.dir.Join("a/file") || object.Modified.IsZero() || versions[object.Version] {
			r.Fatalf("%q is described as %+v, after versions %v", text, object, versions)
		}
		versions[object.Version] = true

		listed, err := r.List(r.Context(), r.dir.Join("a"), "")
		r.ok(err)
		if len(listed) != 1 || listed[0].Version != object.Version || listed[0].Size != object.Size {
			r.Fatalf("List gives %+v, Stat %+v", listed, object)
		}
	}
}

func testMissing(r rig) {
	r.put("folder/file", []byte("x"))
	for _, at := range []store.Location{r.dir.Join("nothing"), r.dir.Join("folder"), r.dir.Join("folder/file/below"), r.server.Root} {
		r.is(errorOf(r.Stat(r.Context(), at)), store.ErrNotFound)
		r.is(errorOf(r.Get(r.Context(), at)), store.ErrNotFound)
		r.is(errorOf(r.read(store.Object{Location: at, Size: 1}, store.Range{Length: 1})), store.ErrNotFound)
		r.ok(r.Delete(r.Context(), store.Object{Location: at}))
	}
	r.fails(r.Put(r.Context(), store.Location{Scheme: r.dir.Scheme, Bucket: r.dir.Bucket}, nil), failure.Usage, "needs a name")
	r.lists("nothing", "")
	r.lists("folder/file", "")
	r.hasOnly("folder/file")
}

func testList(r rig) {
	for _, name := range []string{"b", "a/x", "a/y/z", "a.csv", "a-2/x", "_hidden", ".dot"} {
		r.put(name, nil)
	}
	r.lists("", "", ".dot", "_hidden", "a/", "a-2/", "a.csv", "b")
	r.lists("", "a", "a/", "a-2/", "a.csv")
	r.lists("", ".", ".dot")
	r.lists("a", "", "a/x", "a/y/")
	r.hasFiles(".dot", "_hidden", "a-2/x", "a.csv", "a/x", "a/y/z", "b")
}

func testOddKeys(r rig) {
	names := []string{"a b", "a+b", "100%", "%41", "q?x=1#y", "__0x41__", "연도", "tab\there", "x..", "a&<b>'\"", `back\slash`, "*", "x.attrs"}
	if r.server.Root.Scheme != store.GCS { // GCS forbids line ends.
		names = append(names, "line\nend")
	}
	var files []string
	for _, name := range names {
		put, staged := name+"/"+name, name+"/staged"+name
		files = append(files, put, staged)
		object := r.put(put, []byte(name))
		got, err := store.ReadAll(r.Context(), r.Store, object, 0, object.Size)
		r.ok(err)
		r.same(got, []byte(name))
		r.lists(name, name, put)
		r.ok(r.Publish(r.Context(), r.stage(staged, name, []byte(name))))
		r.holds(staged, []byte(name))
	}
	slices.Sort(files)
	r.hasOnly(files...)
	for _, name := range names {
		r.ok(r.Delete(r.Context(), r.stat(name+"/"+name)))
		r.lists(name, "", name+"/staged"+name)
	}
	r.ok(r.RemoveAll(r.Context(), r.dir))
	r.hasOnly()
}

func testRanges(r rig) {
	data := noise[:5*mib+7]
	object := r.put("file", data)
	size := object.Size
	for _, ahead := range []int64{0, 128 * kib, 2 * mib, 64 * mib} {
		for _, span := range [][2]int64{{0, size}, {0, 0}, {size, 0}, {size - 1, 1}, {3, 128 * kib}, {mib - 1, 3 * mib}} {
			got, err := r.read(object, store.Range{Offset: span[0], Length: span[1], Ahead: ahead})
			r.ok(err)
			r.same(got, data[span[0]:][:span[1]])
		}
	}
	got, err := r.read(r.put("empty", nil), store.Range{Ahead: mib})
	r.ok(err)
	r.same(got, nil)
}

func testChanged(r rig) {
	old := r.put("file", []byte("first"))
	now := r.put("file", []byte("other"))
	longer := store.Object{Location: now.Location, Size: 100}
	for _, ahead := range []int64{0, 4 * mib} {
		r.is(errorOf(r.read(old, store.Range{Length: 5, Ahead: ahead})), store.ErrChanged)
		r.is(errorOf(r.read(now, store.Range{Length: 6, Ahead: ahead})), store.ErrChanged)
		r.is(errorOf(r.read(longer, store.Range{Length: 100, Ahead: ahead})), store.ErrChanged)
		r.is(errorOf(r.read(longer, store.Range{Offset: 50, Length: 1, Ahead: ahead})), store.ErrChanged)
		got, err := r.read(store.Object{Location: now.Location, Size: 5}, store.Range{Length: 5, Ahead: ahead})
		r.ok(err)
		r.same(got, []byte("other"))
	}
}

func testCreate(r rig) {
	for _, size := range []int{0, 10, 5 * mib, 10 * mib, len(noise)} {
		w := r.create("file", noise[:size], 6*mib)
		r.hasFiles()
		r.ok(w.Commit())
		w.Abort()
		r.holds("file", noise[:size])
		r.ok(r.Delete(r.Context(), store.Object{Location: r.dir.Join("file")}))
	}
	r.hasOnly()
}

func testAbort(r rig) {
	r.put("file", []byte("old"))
	for _, size := range []int{10, len(noise)} {
		w := r.create("file", noise[:size], 6*mib)
		w.Abort()
		if w.Commit() == nil {
			r.Fatal("an aborted file was committed")
		}
		r.startStage("file", "attempt", noise[:size]).Abort()
	}
	r.holds("file", []byte("old"))
	r.hasOnly("file")
}

func testCancel(r rig) {
	object := r.put("input", noise[:4*mib])
	ctx, cancel := context.WithCancel(r.Context())
	created, err := r.Create(ctx, r.dir.Join("created"), 6*mib)
	r.ok(err)
	staged, err := r.Stage(ctx, r.dir.Join("staged"), r.dir.Join("ticket"), 6*mib)
	r.ok(err)
	reader, err := r.Open(ctx, object, store.Range{Length: object.Size, Ahead: 2 * mib})
	r.ok(err)
	defer reader.Close()
	r.write(io.MultiWriter(created, staged), noise)

	cancel()
	r.is(errorOf(io.ReadAll(reader)), context.Canceled)
	r.is(created.Commit(), context.Canceled)
	r.is(errorOf(staged.Write([]byte("x"))), context.Canceled)
	r.is(errorOf(r.List(ctx, r.dir, "")), context.Canceled)
	staged.Abort()
	r.hasOnly("input")
}

func testDelete(r rig) {
	replaced := r.put("replaced", []byte("old"))
	r.put("replaced", []byte("new"))
	objects := []store.Object{replaced, r.put("versioned", nil), {Location: r.dir.Join("missing")}, {Location: r.dir.Join("gone"), Version: replaced.Version}}
	for i := range 3 {
		objects = append(objects, store.Object{Location: r.put(fmt.Sprint(i), nil).Location})
	}
	r.ok(r.Delete(r.Context(), objects...))
	r.hasOnly("replaced")
}

func testRemoveAll(r rig) {
	for _, name := range []string{"out/a", "out/b/c", "out2/a", "out.txt"} {
		r.put(name, nil)
	}
	for _, name := range []string{"out", "out.txt", "missing"} {
		r.ok(r.RemoveAll(r.Context(), r.dir.Join(name)))
	}
	r.ok(r.Prune(r.Context(), r.dir.Join("out2")))
	if r.server.Root.IsRoot() {
		r.fails(r.RemoveAll(r.Context(), r.server.Root), failure.Usage, "never deleted")
	}
	r.hasOnly("out.txt", "out2/a")
}

func testPublish(r rig) {
	r.put("part", []byte("old"))
	previous := []byte("old")
	for _, data := range [][]byte{nil, []byte("small"), noise} {
		staged := r.stage("part", "a.part", data)
		if staged.Size != int64(len(data)) {
			r.Fatalf("staged %d bytes as %+v", len(data), staged)
		}
		r.hasFiles("part", "tickets/a.part")
		r.holds("part", previous)
		for range 2 {
			r.ok(r.server.Store(r.T).Publish(r.Context(), staged))
		}
		r.ok(r.Revoke(r.Context(), staged.Ticket))
		r.holds("part", data)
		r.hasOnly("part")
		previous = data
	}
}

func testProof(r rig) {
	revoked := r.stage("_SUCCESS", "a", nil)
	r.ok(r.Revoke(r.Context(), revoked.Ticket))
	first, second := r.stage("_SUCCESS", "b", nil), r.stage("_SUCCESS", "c", nil)
	r.ok(r.Publish(r.Context(), first))
	r.is(r.Publish(r.Context(), revoked), store.ErrRevoked)
	r.ok(r.Publish(r.Context(), second))
	r.is(r.Publish(r.Context(), first), store.ErrRevoked)
	r.put("_SUCCESS", nil)
	r.is(r.Publish(r.Context(), second), store.ErrRevoked)
	r.hasOnly("_SUCCESS")
}

func testRevoke(r rig) {
	staged := r.stage("part", "a", []byte("data"))
	for range 2 {
		r.ok(r.Revoke(r.Context(), staged.Ticket))
	}
	r.is(r.Publish(r.Context(), staged), store.ErrRevoked)
	r.hasOnly()
}

func testRevokeUnfinished(r rig) {
	for _, size := range []int{0, 10, 6 * mib} {
		w := r.startStage("part", "a", noise[:size])
		r.lists("tickets", "", "tickets/a")
		r.ok(r.Revoke(r.Context(), r.dir.Join("tickets/a")))
		r.hasOnly()
		r.is(errorOf(w.Finish()), store.ErrRevoked)
		r.hasOnly()
	}
}

func testRevokeRaces(r rig) {
	for i := range 10 {
		name := fmt.Sprint(i)
		w := r.startStage(name, name, []byte("data"))
		var staged store.Staged
		var err error
		if i%2 == 0 {
			staged, err = w.Finish()
			r.ok(err)
		}
		var racer sync.WaitGroup
		racer.Go(func() {
			if i%2 == 1 {
				staged, err = w.Finish()
			}
			if err == nil {
				err = r.Publish(r.Context(), staged)
			}
		})
		r.ok(r.Revoke(r.Context(), r.dir.Join("tickets", name)))
		_, statErr := r.Stat(r.Context(), r.dir.Join(name))
		racer.Wait()

		if errors.Is(statErr, store.ErrNotFound) {
			r.is(err, store.ErrRevoked)
		} else {
			r.ok(err)
			r.ok(r.Delete(r.Context(), r.stat(name)))
		}
		r.hasOnly()
	}
}
