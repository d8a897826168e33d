// Package tools tests the commands around a job: fs, counters, logs and history.
package tools

import (
	"bufio"
	"encoding/json"
	"os"
	"path"
	"regexp"
	"testing"
	"time"

	"github.com/kubereduce/kubereduce/internal/e2e/harness"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/store/storetest"
)

func TestMain(m *testing.M) { harness.Main(m) }

// onEveryStore runs a test in a shell whose MR_FS is an empty folder on each kind of store.
func onEveryStore(t *testing.T, files map[string]string, test func(*testing.T, *harness.Shell)) {
	for name, start := range storetest.Kinds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, shellOn(t, start(t), files))
		})
	}
}

func shellOn(t *testing.T, server storetest.Server, files map[string]string) *harness.Shell {
	sh := harness.NewShell(t, files)
	sh.Env = append(server.Env(), "MR_FS="+server.Root.Join("base").String())
	return sh
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func link(t *testing.T, sh *harness.Shell, target, name string) {
	t.Helper()
	must(t, os.Symlink(sh.Path(target), sh.Path(name)))
}

// pastRun returns the record of a run that succeeded so long ago.
func pastRun(ago time.Duration) protocol.Record {
	ended := time.Now().Add(-ago)
	began := ended.Add(-time.Minute)
	return protocol.Record{
		Version: protocol.Version, ID: protocol.RunID(began, protocol.NewID()), Job: "wordcount", State: protocol.Succeeded,
		Started: began, Updated: ended, Maps: 1,
	}
}

// writeRun stores a record, for runs that would take too long or too much ill luck to make.
func writeRun(t *testing.T, sh *harness.Shell, output string, record protocol.Record) (folder string) {
	data, err := json.Marshal(record)
	must(t, err)
	folder = path.Join(output, protocol.LogsName, record.ID)
	sh.Write(path.Join(folder, protocol.RecordName), string(data))
	sh.Write(path.Join(folder, protocol.CountersName), `{"Run":{"`+record.ID+`":1}}`)
	return folder
}

// serve starts coordinator history on a free port, and returns its URL.
func serve(t *testing.T, sh *harness.Shell, prefix string) string {
	command := sh.Command(harness.Program("coordinator"), "history", "-listen", "0", prefix)
	stderr, err := command.StderrPipe()
	must(t, err)
	must(t, command.Start())
	t.Cleanup(func() { _ = command.Wait() })
	line, _ := bufio.NewReader(stderr).ReadString('\n')
	address := regexp.MustCompile(`http://127\.0\.0\.1:\d+/`).FindString(line)
	if address == "" {
		t.Fatalf("no loopback address in %q", line)
	}
	return address
}
