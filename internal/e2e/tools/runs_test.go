package tools

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/kubereduce/kubereduce/internal/counters"
	"github.com/kubereduce/kubereduce/internal/e2e/harness"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/store/storetest"
	"github.com/kubereduce/kubereduce/internal/store/storetest/proxy"
)

const markup = `<img src=x onerror="document.title='ran'">`

// noisy is a job whose reducer prints markup, an escape sequence and a stray byte, and fails if FAIL is set.
var noisy = map[string]string{
	"in.txt": "a\nb\n",
	"reduce.sh": "cat; cat >&2 <<'END'\n" + markup + "\nreporter:counter:Mine," + markup + ",7\nEND\n" +
		`printf '\033[2J\377' >&2; test -z "$FAIL"`,
}

func runNoisy(sh *harness.Shell, output string, more ...string) harness.Result {
	return sh.Coordinator(append([]string{
		"run", "streaming", "-input", "file://" + sh.Path("in.txt"), "-output", output, "-D", "mapreduce.reduce.maxattempts=2",
		"-mapper", "cat", "-reducer", "sh reduce.sh", "-file", "reduce.sh",
	}, more...)...)
}

func TestASuccessAndThenAFailure(t *testing.T) {
	onEveryStore(t, noisy, func(t *testing.T, sh *harness.Shell) {
		runNoisy(sh, "/jobs/out").Want(0)
		result := sh.Coordinator("counters", "-json", "/jobs/out").Want(0)
		var totals counters.Set
		must(t, json.Unmarshal([]byte(result.Stdout), &totals))
		equal(t, totals["Mine"][markup], 7)
		equal(t, result.Stderr, "")

		runNoisy(sh, "/jobs/out", "-overwrite", "-cmdenv", "FAIL=1", "-logs", "/elsewhere").Want(1)
		result = sh.Coordinator("counters", "/jobs/out").Want(0, "Map input records=2", "Failed reduce tasks=2")
		equal(t, strings.Contains(result.Stderr, "has not succeeded (failed)"), true)
		sh.Coordinator("logs", "/jobs/out").Want(0, "==> reduce-0, try 0, failed", "==> reduce-0, try 1, failed", markup+"\n"+`\x1b[2J\xff`+"\n")
		equal(t, sh.Coordinator("logs", "/jobs/out", "map-0").Want(0, "nothing was logged").Stdout, "")
		sh.Coordinator("logs", "/jobs/out", "reduce-1").Want(2, "has no reduce-1")

		states := map[string]string{}
		for line := range strings.Lines(sh.Coordinator("history", "/").Want(0, "jobs/out").Stdout) {
			states[strings.Fields(line)[1]] = strings.Fields(line)[0]
		}
		equal(t, len(states), 3)
		sh.Coordinator("logs", "-run", states["succeeded"], "/jobs/out", "r0").Want(0, "try 0, succeeded", markup)
	})
}

func TestARunningJob(t *testing.T) {
	t.Parallel()
	sh := harness.NewShell(t, map[string]string{"in": "a\n", "map.sh": `echo waiting >&2; until test -e "$1"; do sleep 0.1; done`})
	job := sh.Command(harness.Program("coordinator"), "run", "streaming", "-input", "in", "-output", "out",
		"-file", "map.sh", "-mapper", "sh map.sh "+sh.Path("go"))
	must(t, job.Start())
	defer func() {
		sh.Write("go", "")
		must(t, job.Wait())
	}()
	for deadline := time.Now().Add(time.Minute); !sh.Exists("out/_logs/*/map-0.*.log") && time.Now().Before(deadline); {
		time.Sleep(50 * time.Millisecond)
	}
	sh.Coordinator("logs", "out").Want(0, "(running)", "map-0, try 0", "waiting\n")
	sh.Coordinator("counters", "out").Want(0, "(running)", "Counters:")
	sh.Coordinator("history", "out").Want(0, "running", "map ")
}

func TestRecordsThatAreNotWhatTheySeem(t *testing.T) {
	sh := harness.NewShell(t, nil)
	still, newer := pastRun(time.Hour), pastRun(0)
	still.State, newer.Version = protocol.Running, protocol.Version+1
	for _, output := range []string{"still", "newer", "damaged", "unmarked"} {
		writeRun(t, sh, output, pastRun(24*time.Hour))
	}
	writeRun(t, sh, "still", still)
	writeRun(t, sh, "newer", newer)
	sh.Write(writeRun(t, sh, "damaged", pastRun(0))+"/run.json", "{")

	sh.Coordinator("counters", "still").Want(0, "(stale): no update for 1h", still.ID+"=1")
	sh.Coordinator("counters", "unmarked").Want(0, "_SUCCESS is missing")
	sh.Coordinator("counters", "newer").Want(2, "newer kubereduce")
	sh.Coordinator("logs", "damaged").Want(1, "is damaged")
	sh.Coordinator("logs", "nothing").Want(2, "holds no run")
	sh.Coordinator("logs", "-run", "../x", "still").Want(2, "not a run's id")
	sh.Coordinator("history", ".").Want(0, "stale", "unreadable", "newer kubereduce", "is damaged")
	sh.Coordinator("history", "-listen=http", ".").Want(2, "must be a port")
}

func TestHistoryListsNoParts(t *testing.T) {
	server, watcher := storetest.S3(t).Behind(t, proxy.Config{})
	sh := shellOn(t, server, nil)
	const outputs = 20
	for day := range outputs {
		output := fmt.Sprintf("nightly/day-%d", day)
		writeRun(t, sh, output, pastRun(time.Duration(day)*24*time.Hour))
		sh.Write(output+"/part-00000", "")
	}
	fs(sh, "-put", "nightly", "/nightly").Want(0)

	watcher.Configure(proxy.Config{Choose: func(r *http.Request) proxy.Fault {
		if prefix := r.URL.Query().Get("prefix"); strings.Contains(prefix, "day-") && !strings.HasSuffix(prefix, "/_logs/") {
			t.Errorf("listed %s", prefix)
		}
		return proxy.None
	}})
	equal(t, strings.Count(sh.Coordinator("history", "/").Want(0).Stdout, "succeeded"), outputs)
}

func TestLogsShowAFailureThatLeftNoLog(t *testing.T) {
	sh := harness.NewShell(t, nil)
	record := pastRun(0)
	record.State, record.Failure = protocol.Failed, &protocol.Failure{Message: "its stderr ends:\nTraceback\nValueError"}
	record.Attempts = []protocol.Attempt{{
		Task: protocol.TaskID{Phase: protocol.Map}, State: protocol.Failed, Failure: &protocol.Failure{Message: "panic: oops\nmain.go:7"},
	}}
	writeRun(t, sh, "out", record)
	result := sh.Coordinator("logs", "out").Want(0, "(failed): its stderr ends: ValueError\n")
	equal(t, result.Stdout, "==> map-0, try 0, failed: panic: oops <==\nmain.go:7\n")
}
