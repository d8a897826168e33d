package tools

import (
	"html"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/kubereduce/kubereduce/internal/e2e/harness"
)

// browse returns a page as Chromium has parsed it. Chromium can reach loopback and nothing else.
func browse(t *testing.T, sh *harness.Shell, url string) string {
	t.Helper()
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--user-data-dir=" + t.TempDir(), "--enable-logging=stderr", "--dump-dom", url,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	result := sh.Run(sh.Command("chromium", args...)).Want(0)
	// The console is where a refused style or a malformed chart shows.
	if complaint := regexp.MustCompile(`.*:CONSOLE.*`).FindString(result.Stderr); complaint != "" {
		t.Errorf("%s: %s", url, complaint)
	}
	equal(t, strings.Contains(result.Stdout, "<img"), false)
	return result.Stdout
}

func firstLink(t *testing.T, page, prefix string) string {
	t.Helper()
	match := regexp.MustCompile(`href="(` + prefix + `\?[^"]*)"`).FindStringSubmatch(page)
	if match == nil {
		t.Fatalf("no link to a %s in:\n%s", prefix, page)
	}
	return html.UnescapeString(match[1])
}

func TestFromTheRunsToAFailedTasksLogInChromium(t *testing.T) {
	if _, err := exec.LookPath("chromium"); err != nil {
		t.Skip("chromium is not on PATH")
	}
	const asText = `&lt;img src=x onerror="document.title='ran'"&gt;`
	sh := harness.NewShell(t, noisy)
	runNoisy(sh, "jobs/a&b #1 "+markup, "-cmdenv", "FAIL=1", "-D", "note="+markup, "-D", "db.password=hunter2hunter2").Want(1)
	site := serve(t, sh, "jobs")

	runs := browse(t, sh, site)
	contains(t, runs, "a&amp;b #1 "+asText, ">failed<")
	run := browse(t, sh, site+firstLink(t, runs, "run"))
	contains(t, run, "Cause of failure", "coordinator replay", `class="reduce failed"`, "Map input records", "<code>"+asText+"</code>", "db.password")
	equal(t, strings.Contains(run, "hunter2"), false)
	contains(t, browse(t, sh, site+firstLink(t, run, "task")), "Try 1", `<pre class="log">`+asText, `\x1b[2J\xff`)
}
