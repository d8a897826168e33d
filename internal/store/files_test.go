package store_test

import (
	"context"
	"io"
	"io/fs"
	"os"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/store"
	"github.com/kubereduce/kubereduce/internal/store/storetest"
)

func newFilesRig(t *testing.T) rig { return newRig(t, storetest.Files(t)) }

func (r rig) path(name string) string { return r.dir.Join(name).String() }

func TestLinksAreFollowed(t *testing.T) {
	r := newFilesRig(t)
	r.put("data/file", noise[:5000])
	r.ok(os.Symlink("data/file", r.path("file")))
	r.ok(os.Symlink("data", r.path("folder")))
	r.ok(os.Symlink("..", r.path("data/loop")))

	r.lists("", "", "data/", "file", "folder/")
	r.hasFiles("data/file", "file", "folder/file")
	listed, err := r.List(t.Context(), r.dir, "file")
	r.ok(err)
	got, err := store.ReadAll(t.Context(), r.Store, listed[0], 0, listed[0].Size)
	r.ok(err)
	r.same(got, noise[:5000])
}

func TestRemoveAllLeavesWhatLinksLeadTo(t *testing.T) {
	r := newFilesRig(t)
	r.put("kept/file", nil)
	r.put("doomed/file", nil)
	r.ok(os.Symlink("../kept", r.path("doomed/link")))
	r.ok(os.Symlink("kept", r.path("link")))
	r.ok(r.RemoveAll(t.Context(), r.dir.Join("doomed")))
	r.ok(r.RemoveAll(t.Context(), r.dir.Join("link")))
	r.hasFiles("kept/file")
}

func TestUnreadableEntriesAreListedAndRefused(t *testing.T) {
	r := newFilesRig(t)
	r.put("neighbour", nil)
	r.ok(os.Symlink("nowhere", r.path("dangling")))
	r.ok(os.Symlink("circle", r.path("circle")))
	r.ok(syscall.Mkfifo(r.path("pipe"), 0o600))
	r.lists("", "", "circle", "dangling", "neighbour", "pipe")

	for name, words := range map[string]string{"circle": "symbolic link", "dangling": "symbolic link", "pipe": "a pipe"} {
		listed, err := r.List(t.Context(), r.dir, name)
		r.ok(err)
		r.fails(errorOf(r.read(listed[0], store.Range{Length: listed[0].Size})), failure.Permanent, words)
		r.fails(errorOf(r.Stat(t.Context(), listed[0].Location)), failure.Permanent, words)
		r.ok(r.Delete(t.Context(), listed[0]))
	}
	r.hasFiles("neighbour")
}

func TestNamesNeedNotBeUTF8(t *testing.T) {
	if runtime.GOOS == "darwin" {
		t.Skip("APFS refuses such names")
	}
	r := newFilesRig(t)
	const name = "caf\xe9/\xff\x01"
	object := r.put(name, []byte("x"))
	r.hasFiles(name)
	r.holds(name, []byte("x"))
	r.ok(r.Delete(t.Context(), object))
	r.hasFiles()
}

func TestFileChangedDuringARead(t *testing.T) {
	r := newFilesRig(t)
	for _, size := range []int{2, 8, 20} {
		reader := r.open(r.put("file", []byte("12345678")), store.Range{Length: 8})
		r.ok(errorOf(reader.Read(make([]byte, 4))))
		r.ok(os.WriteFile(r.path("file"), noise[:size], 0o600))
		r.ok(os.Chtimes(r.path("file"), time.Time{}, time.Now().Add(time.Hour)))
		r.is(errorOf(reader.Read(make([]byte, 1))), store.ErrChanged)
	}
}

func TestModesFollowUmask(t *testing.T) {
	r := newFilesRig(t)
	defer syscall.Umask(syscall.Umask(0o002))
	r.put("a/put", nil)
	r.ok(r.Publish(t.Context(), r.stage("b/staged", "ticket", nil)))
	for name, want := range map[string]fs.FileMode{"a": 0o775, "a/put": 0o664, "b": 0o775, "b/staged": 0o664} {
		file, err := os.Stat(r.path(name))
		r.ok(err)
		if got := file.Mode().Perm(); got != want {
			t.Errorf("%s has mode %v, want %v", name, got, want)
		}
	}
}

func TestAbortLeavesNoTemporaryFile(t *testing.T) {
	r := newFilesRig(t)
	r.create("folder/file", []byte("x"), mib).Abort()
	r.ok(r.Prune(t.Context(), r.dir.Join("folder")))
	r.lists("", "")
}

func TestRefusedWrites(t *testing.T) {
	r := newFilesRig(t)
	r.put("folder/file", nil)
	r.fails(r.Put(t.Context(), r.dir.Join("folder/file/below"), nil), failure.Usage, "a file is where a folder should be")
	r.fails(r.Put(t.Context(), r.dir.Join("folder"), nil), failure.Usage, "in the way")
	if os.Geteuid() != 0 {
		r.ok(os.Chmod(r.path("folder"), 0o500))
		defer func() { r.ok(os.Chmod(r.path("folder"), 0o700)) }()
		r.fails(r.Put(t.Context(), r.dir.Join("folder/new"), nil), failure.Usage, "permission denied")
	}
}

func TestFailedWritePublishesNothing(t *testing.T) {
	r := newFilesRig(t)
	var usual syscall.Rlimit
	r.ok(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	created, staged := r.create("created", nil, mib), r.startStage("staged", "ticket", nil)

	r.ok(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: mib, Max: usual.Max}))
	for _, w := range []io.Writer{created, staged} {
		r.fails(errorOf(w.Write(noise)), failure.Permanent, "file too large")
	}
	r.ok(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual))
	r.fails(created.Commit(), failure.Permanent, "file too large")
	r.fails(errorOf(staged.Finish()), failure.Permanent, "file too large")
	r.hasFiles()
}

func TestLockExcludes(t *testing.T) {
	r := newFilesRig(t)
	unlock, err := r.Lock(t.Context(), r.dir)
	r.ok(err)
	brief, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	r.is(errorOf(r.Lock(brief, r.dir)), context.DeadlineExceeded)

	unlock()
	unlock, err = r.Lock(t.Context(), r.dir)
	r.ok(err)
	unlock()
}
