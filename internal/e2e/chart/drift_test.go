package chart_test

import (
	"flag"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite k8s/ from the chart")

const plainValues = `
toolbox: {enabled: true}
envFrom: [{secretRef: {name: s3, optional: true}}]
`

var (
	helmOnly = regexp.MustCompile(`(?m)^(---|# Source: .*| *(namespace|helm\.sh/chart|app\.kubernetes\.io/(managed-by|version)): .*|` +
		` *annotations:\n *helm\.sh/resource-policy: keep|)\n`)
	revision = regexp.MustCompile(`kubereduce-1-[0-9a-f]{6}`)
	source   = regexp.MustCompile(`# Source: kubereduce/templates/(.*)`)
)

// plain renders the chart into the files of k8s/, by their path there.
func plain(t *testing.T, args ...string) map[string]string {
	out, err := template(t, "kubereduce", append(args, "-f", valuesFile(t, plainValues))...)
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	files := map[string]string{}
	for document := range strings.SplitSeq(out, "\n---\n") {
		name, folder := source.FindStringSubmatch(document)[1], "base"
		if strings.HasSuffix(name, "job.yaml") {
			folder = strings.TrimSuffix(name, ".yaml")
		}
		text := helmOnly.ReplaceAllString(document+"\n", "")
		files[path.Join(folder, name)] += "---\n" + revision.ReplaceAllString(text, "kubereduce")
	}
	return files
}

func TestPlainManifestsMatchTheChart(t *testing.T) {
	t.Parallel()
	files := plain(t)
	files["cronjob/cronjob.yaml"] = plain(t, "--set", "schedule=30 2 * * *")["cronjob/cronjob.yaml"]
	for name, text := range files {
		want := "# Rendered from the chart by: go test ./internal/e2e/chart -update\n" + strings.TrimPrefix(text, "---\n")
		file := filepath.Join("../../../k8s", name)
		if *update {
			if err := os.WriteFile(file, []byte(want), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		got, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, string(got)); diff != "" {
			t.Errorf("k8s/%s has drifted from the chart; run this test with -update (-chart +k8s):\n%s", name, diff)
		}
	}
}
