package tools

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/kubereduce/kubereduce/internal/e2e/harness"
	"github.com/kubereduce/kubereduce/internal/store/storetest"
	"github.com/kubereduce/kubereduce/internal/store/storetest/proxy"
)

func fs(sh *harness.Shell, args ...string) harness.Result {
	return sh.Coordinator(append([]string{"fs"}, args...)...)
}

// listed returns the eighth column of -ls, as scripts written for Hadoop take it.
func listed(sh *harness.Shell, args ...string) string {
	var names []string
	for line := range strings.Lines(fs(sh, append(args, "-ls")...).Want(0).Stdout) {
		if fields := strings.Fields(line); len(fields) >= 8 {
			names = append(names, strings.Join(fields[7:], " "))
		}
	}
	return strings.Join(names, ",")
}

func TestATutorialsFileCommands(t *testing.T) {
	onEveryStore(t, map[string]string{"a.txt": "b a\n", "more/b 100%.txt": "a\n"}, func(t *testing.T, sh *harness.Shell) {
		fs(sh, "-mkdir", "-p", "/input", "/output").Want(0)
		destination := "/input"
		if strings.HasSuffix(t.Name(), "gofakes3") { // It cannot hold an empty folder.
			destination += "/"
		}
		fs(sh, "-put", "a.txt", destination).Want(0)
		fs(sh, "-put", "more/*", "/input").Want(0)
		equal(t, listed(sh, "/input"), "/input/a.txt,/input/b 100%.txt")

		sh.Coordinator("run", "wordcount", "/input", "/output").Want(0)
		for _, pattern := range []string{"/output/part-*", "/output/*", "/output"} {
			equal(t, fs(sh, "-cat", pattern).Want(0).Stdout, "a\t2\nb\t1\n")
		}
		fs(sh, "-get", "/output").Want(0)
		equal(t, sh.Read("output/part-*"), "a\t2\nb\t1\n")
		equal(t, sh.Exists("output/_SUCCESS") && sh.Exists("output/_logs/*/run.json"), true)

		fs(sh, "-rm", "/output").Want(1, "add -r")
		fs(sh, "-rm", "-r", "-skipTrash", "/output").Want(0, "Deleted /output")
		fs(sh, "-rm", "-r", "/output").Want(1, "no such file")
		fs(sh, "-rm", "-r", "-f", "/output", "/input/b*").Want(0)
		equal(t, listed(sh, "-R"), "/input,/input/a.txt")

		sh.Coordinator("run", "wordcount", "-D", "mapreduce.output.fileoutputformat.compress=true", "/input", "/output").Want(0)
		equal(t, fs(sh, "-text", "/output/*", "/input").Want(0).Stdout, "a\t1\nb\t1\nb a\n")
	})
}

func TestCopiesLoseNothingUnasked(t *testing.T) {
	files := map[string]string{"old/x": "old", "new/x": "new", "new/y": "y", "other/x/z": "z"}
	onEveryStore(t, files, func(t *testing.T, sh *harness.Shell) {
		fs(sh, "-put", "old", "/d").Want(0)
		fs(sh, "-put", "new/*", "/d").Want(1, "add -f")
		fs(sh, "-put", "-f", "old/x", "new/x", "/d").Want(1, "would both")
		fs(sh, "-put", "-f", "other/x", "/d").Want(1, "is a file")
		fs(sh, "-put", "-f", "old/x", "/d/x/y").Want(1, "is a file")
		fs(sh, "-put", "-f", "-", "/d").Want(1, "is a folder")
		fs(sh, "-put", "-", "/d/x").Want(1, "add -f")
		equal(t, fs(sh, "-cat", "/d").Want(0).Stdout, "old")

		fs(sh, "-put", "-f", "new/*", "/d").Want(0)
		fs(sh, "-get", "/d/x", "old").Want(1, "add -f")
		equal(t, sh.Read("old/x"), "old")
		fs(sh, "-get", "-f", "/d/*", "old").Want(0)
		equal(t, sh.Read("old/*"), "newy")

		must(t, syscall.Mkfifo(sh.Path("pipe"), 0o600))
		fs(sh, "-get", "-f", "/d/x", "pipe").Want(1, "it is a pipe")
	})
}

func TestStreams(t *testing.T) {
	onEveryStore(t, nil, func(t *testing.T, sh *harness.Shell) {
		script := `seq 1500000 | tee numbers | coordinator fs -put - /n && coordinator fs -cat /n | cmp - numbers
			coordinator fs -cat /n | head -1; trap '' PIPE; coordinator fs -cat /n | head -1`
		result := sh.Run(sh.Command("sh", "-c", script)).Want(0)
		equal(t, result.Stdout+result.Stderr, "1\n1\n")
	})
}

func TestManyFilesKeepTheirOrder(t *testing.T) {
	files, all := map[string]string{}, ""
	for i := range 70 {
		text := strings.Repeat(fmt.Sprintln(i), i%7)
		files[fmt.Sprintf("in/%02d", i)], all = text, all+text
	}
	sh := shellOn(t, storetest.S3(t), files)
	fs(sh, "-put", "in", "/in").Want(0)
	equal(t, fs(sh, "-cat", "/in/*").Want(0).Stdout, all)
}

func TestAFailedCopyLeavesNoPartialFileAndNoMarker(t *testing.T) {
	server, faults := storetest.S3(t).Behind(t, proxy.Config{})
	sh := shellOn(t, server, map[string]string{"out/_SUCCESS": "", "out/part-00000": strings.Repeat("line\n", 100_000)})
	fs(sh, "-put", "out", "/out").Want(0)
	faults.Configure(proxy.Config{Choose: func(r *http.Request) proxy.Fault {
		switch {
		case !strings.HasSuffix(r.URL.Path, "part-00000"):
			return proxy.None
		case strings.HasPrefix(r.Header.Get("Range"), "bytes=0-"):
			return proxy.Reset
		}
		return proxy.Unavailable
	}})
	fs(sh, "-bucket", server.Root.String()+"?retry_for=300ms", "-get", "/out", "copy").Want(75, "part-00000")
	equal(t, fmt.Sprint(sh.Glob("copy/*")), "[]")
}

func TestGetStaysInItsDestination(t *testing.T) {
	server := storetest.S3(t)
	sh := shellOn(t, server, map[string]string{"outside/keep": "", "into/d/keep": ""})
	s := server.Store(t)
	for _, key := range []string{"base/dots/../escaped", "base/d/linked/escaped"} {
		file := server.Root
		file.Key = key
		must(t, s.Put(t.Context(), file, []byte("x")))
	}
	link(t, sh, "outside", "into/d/linked")

	fs(sh, "-get", "-f", "/dots", "copy").Want(2, "cannot be copied")
	fs(sh, "-get", "-f", "/dots/*", "into").Want(2, "cannot be copied")
	fs(sh, "-get", "-f", "/d", "into").Want(2, "leads out")
	equal(t, sh.Exists("escaped") || sh.Exists("*/escaped"), false)
}

func TestRmSparesTheBaseAndTheWorkingFolder(t *testing.T) {
	sh := harness.NewShell(t, map[string]string{"home/work/keep": "1", "lake/base/keep": "2"})
	link(t, sh, ".", "alias")
	inWork := func(args ...string) harness.Result {
		command := sh.Command(harness.Program("coordinator"), append([]string{"fs", "-rm", "-r", "-f"}, args...)...)
		command.Dir = sh.Path("home/work")
		return sh.Run(command)
	}
	inWork("keep", "").Want(2, "empty")
	for _, name := range []string{".", "..", "../w*", "../../alias/home"} {
		inWork("keep", name).Want(2, "working folder")
	}
	for _, name := range []string{".", "..", "keep/.."} {
		inWork("-fs", sh.Path("lake/base"), "keep", name).Want(2, "-fs base")
	}
	equal(t, sh.Read("*/*/keep"), "12")
}

func TestRmFollowsNoLink(t *testing.T) {
	sh := harness.NewShell(t, map[string]string{"data/keep": "kept", "data/_SUCCESS": "", "d/file": ""})
	for _, name := range []string{"one", "two", "d/inner"} {
		link(t, sh, "data", name)
	}
	link(t, sh, "nowhere", "broken")

	fs(sh, "-rm", "d/*/keep").Want(2, "through a link")
	fs(sh, "-rm", "-r", "one/", "tw?", "broken", "d").Want(0)
	left, err := os.ReadDir(sh.Dir)
	must(t, err)
	equal(t, len(left), 1)
	equal(t, fmt.Sprint(sh.Glob("data/*")), "[data/_SUCCESS data/keep]")
}

func TestFsExplainsMistakes(t *testing.T) {
	sh := harness.NewShell(t, map[string]string{"cut.gz": "not gzip", "d/a\n\x1b[2J": ""})
	fs(sh).Want(2, "name one action")
	fs(sh, "-cat", "-rm", "cut.gz").Want(2, "name one action")
	fs(sh, "-text", "cut.gz").Want(1, "cut.gz", "corrupt")
	fs(sh, "-put", "-f", "cut.gz", ".").Want(1, "same file")
	fs(sh, "-ls", "missing", "d").Want(1, "missing: no such file", `d/a\n\x1b[2J`)
}
