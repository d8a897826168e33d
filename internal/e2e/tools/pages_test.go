package tools

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/kubereduce/kubereduce/internal/e2e/harness"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/store"
)

// fetch returns a page that must have a status and each of the texts. Host may be empty.
func fetch(t *testing.T, method, url, host string, status int, texts ...string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, nil)
	must(t, err)
	request.Host = host
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(t, err)
	if response.StatusCode != status || !strings.HasPrefix(response.Header.Get("Content-Security-Policy"), "default-src 'none'") {
		t.Errorf("%s %s: %s with %v, want %d and a policy", method, url, response.Status, response.Header, status)
	}
	contains(t, string(body), texts...)
	return string(body)
}

func get(t *testing.T, url string, status int, texts ...string) string {
	t.Helper()
	return fetch(t, http.MethodGet, url, "", status, texts...)
}

func contains(t *testing.T, page string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(page, text) {
			t.Errorf("missing %q from:\n%.3000s", text, page)
		}
	}
}

func TestPagesShowNothingOutsideThePrefix(t *testing.T) {
	sh := harness.NewShell(t, nil)
	const secret, log = "not-to-be-seen", "/map-0.0.x.log"
	hidden, shown := pastRun(0), pastRun(0)
	hidden.Job = secret
	private := writeRun(t, sh, "public2", hidden)
	sh.Write(private+log, secret)
	sh.Write("counters.json", `{"`+secret+`":{"n":1}}`)

	folder := writeRun(t, sh, "public/linked", shown)
	link(t, sh, private+log, folder+log)
	fs(sh, "-rm", folder+"/counters.json").Want(0)
	link(t, sh, "counters.json", folder+"/counters.json")
	link(t, sh, "public2", "public/door")
	link(t, sh, "public", "public/loop")
	link(t, sh, private, "public/linked/_logs/"+hidden.ID)
	for name, logs := range map[string]string{"away": private, "dots": "public/../" + private, "near": "public/logs"} {
		shown.Logs = store.Location{Scheme: store.File, Key: sh.Dir[1:] + "/" + logs}
		writeRun(t, sh, "public/"+name, shown)
	}
	sh.Write("public/logs"+log, "may be seen")

	site := serve(t, sh, "public")
	task := "task?task=map-0&id=" + shown.ID + "&output="
	check := func(path string, status int, texts ...string) {
		if strings.Contains(get(t, site+path, status, texts...), secret) {
			t.Errorf("%s shows what is outside", path)
		}
	}
	check("", 200, "linked")
	check(task+"near", 200, "may be seen")
	check("run?output=linked&id="+shown.ID, 200, "is outside")
	for _, output := range []string{"linked", "away", "dots"} {
		check(task+output, 200, "is outside")
	}
	for _, output := range []string{"../public2", "door", "linked", sh.Path("public2"), "file://" + sh.Path("public2")} {
		check("run?id="+hidden.ID+"&output="+output, 404)
	}
	check("run?output=linked&id=../../../"+private, 404)
	check("logs"+log, 404)
}

func TestPagesAreReadOnlyAndForThisMachine(t *testing.T) {
	site := serve(t, harness.NewShell(t, nil), ".")
	fetch(t, http.MethodGet, site, "localhost:8080", 200, "No run")
	fetch(t, http.MethodGet, site, "localhost.example.com", 403)
	fetch(t, http.MethodPost, site, "", 405)
}

func TestManyRunsArePaged(t *testing.T) {
	sh := harness.NewShell(t, nil)
	for day := range 120 {
		writeRun(t, sh, fmt.Sprintf("day-%03d", day), pastRun(time.Duration(day)*24*time.Hour))
	}
	site := serve(t, sh, ".")
	equal(t, strings.Count(get(t, site, 200, "day-000", "day-049", "of 120"), `href="run?`), 50)
	equal(t, strings.Count(get(t, site+"?page=99", 200, "day-100", "day-119"), `href="run?`), 20)
	equal(t, strings.Count(get(t, site+"?filter=day-07", 200), `href="run?`), 10)
}

func TestALargeSkewedRun(t *testing.T) {
	const maps, reducers, lanes = 9000, 1000, 100
	record := pastRun(0)
	record.Maps, record.Reducers = maps, reducers
	for i := range maps + reducers {
		a := protocol.Attempt{Task: protocol.TaskID{Phase: protocol.Map, Number: i}, State: protocol.Succeeded, InputBytes: 1 << 20}
		if i >= maps {
			a.Task = protocol.TaskID{Phase: protocol.Reduce, Number: i - maps}
		}
		a.Started = record.Started.Add(time.Duration(i/lanes) * 600 * time.Millisecond)
		a.Ended = a.Started.Add(500 * time.Millisecond)
		record.Attempts = append(record.Attempts, a)
	}
	record.Attempts[4321].State = protocol.Failed
	sh := harness.NewShell(t, nil)
	writeRun(t, sh, "even", record)
	record.Attempts[maps+777].InputBytes *= 8
	writeRun(t, sh, "skewed", record)

	run := serve(t, sh, ".") + "run?id=" + record.ID + "&output="
	page := get(t, run+"skewed", 200, "Skew:", ">reduce-777</a> has 8.0 MiB", "8.0 times", ">map-4321</a>", ">1 failed<")
	if len(page) > 1<<20 {
		t.Errorf("the page has %d bytes", len(page))
	}
	equal(t, strings.Contains(get(t, run+"even", 200), "Skew:"), false)
}
