package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/kubereduce/kubereduce/internal/e2e/harness"
)

const module = "github.com/kubereduce/kubereduce/"

// layers lists the packages from the top down. One may import its own layer and those below.
var layers = [][]string{
	{"internal/e2e", "internal/bench", "examples"},
	{"cmd"},
	{"internal/cli"},
	{"internal/jobs"},
	{"mr"},
	{"internal/history", "internal/fsshell", "internal/console", "internal/require", "internal/coordinator"},
	{"internal/runner"},
	{"internal/task"},
	{"internal/protocol"},
	{"internal/input", "internal/shuffle", "internal/ship", "internal/compress", "internal/counters", "internal/conf"},
	{"internal/store", "internal/interrupt"},
	{"internal/failure", "internal/javatext", "internal/offheap", "internal/overlap", "internal/parallel", "internal/pause"},
}

func within(path string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return path == root || strings.HasPrefix(path, root+"/") })
}

func TestImportsPointDown(t *testing.T) {
	layerOf := func(path string) int {
		return slices.IndexFunc(layers, func(layer []string) bool { return within(path, layer...) })
	}
	list := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}};{{join .Deps " "}}`, "./...")
	list.Dir = harness.Root()
	for line := range strings.Lines(strings.ReplaceAll(string(must(list.Output())), module, "./")) {
		direct, all, _ := strings.Cut(line, ";")
		imports := strings.Fields(direct)
		name := imports[0][2:]
		if layerOf(name) < 0 {
			t.Errorf("%s is in no layer", name)
		}
		for _, path := range imports[1:] {
			if ours, ok := strings.CutPrefix(path, "./"); ok && layerOf(ours) < layerOf(name) {
				t.Errorf("%s imports %s, which is above it", name, ours)
			}
			if within(path, "gocloud.dev", "github.com/aws", "cloud.google.com", "google.golang.org/api") && !within(name, "internal/store", "internal/bench") {
				t.Errorf("%s imports %s, which only the store may", name, path)
			}
			if within(name, "internal/jobs/delaycount", "internal/jobs/wordcount", "internal/jobs/sort") && within(path, "./internal") {
				t.Errorf("%s imports %s, which users' jobs cannot", name, path)
			}
		}
		if strings.Contains(all, "k8s.io/client-go") && !within(name, "cmd/coordinator", "internal/runner/kube", "internal/e2e") {
			t.Errorf("%s links client-go", name)
		}
	}
}
