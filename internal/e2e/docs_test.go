package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kubereduce/kubereduce/internal/e2e/harness"
)

var fence = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

type block struct{ language, text string }

func blocksOf(page string) (blocks []block) {
	for _, match := range fence.FindAllStringSubmatch(string(must(os.ReadFile(filepath.Join(harness.Root(), page)))), -1) {
		blocks = append(blocks, block{match[1], match[2]})
	}
	return blocks
}

// follow runs a page's sh blocks in a folder. A text block after one is what it must print.
func follow(t *testing.T, shell *harness.Shell, dir string, blocks []block) {
	checked := 0
	for i, b := range blocks {
		if b.language != "sh" || strings.Contains(b.text, "go test ") || strings.Contains(b.text, "helm ") {
			continue
		}
		command := shell.Command("sh", "-e", "-c", b.text)
		command.Dir = shell.Path(dir)
		result := shell.Run(command).Want(0)
		if i+1 < len(blocks) && blocks[i+1].language == "text" {
			checked++
			if want := blocks[i+1].text; !strings.HasSuffix(result.Stdout, want) && !strings.Contains(result.Stderr, want) {
				t.Errorf("%s\nprinted:\n%s%s\nwant:\n%s", b.text, result.Stderr, result.Stdout, want)
			}
		}
	}
	if checked == 0 {
		t.Error("the page shows no output to check")
	}
}

// TestTheManualFromAFreshClone is a new user's first hour.
func TestTheManualFromAFreshClone(t *testing.T) {
	shell := harness.NewShell(t, nil)
	shell.Env = []string{"SOURCE=" + harness.Root(), "GOBIN=" + shell.Path("bin"), "PATH=" + shell.Path("bin") + ":" + os.Getenv("PATH"), "GOWORK=off"}
	// The origin is made from the working tree, so that changes are tested before they are committed.
	shell.Run(shell.Command("sh", "-e", "-c", `
		git init -q origin
		git -C "$SOURCE" --git-dir "$PWD/origin/.git" --work-tree . add -A
		git -C origin -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qm snapshot
		git clone -q "file://$PWD/origin" kubereduce`)).Want(0)

	follow(t, shell, "kubereduce", blocksOf("README.md"))
	follow(t, shell, "kubereduce", blocksOf("docs/tutorials.md"))

	goJob := blocksOf("docs/go-jobs.md")
	shell.Write("longest/main.go", goJob[0].text)
	// Everything that the job needs is in the module cache, but not the tests of all that, which tidy would fetch.
	goJob[1].text = strings.Replace(goJob[1].text, "go mod tidy", "cat ../kubereduce/go.sum > go.sum; GOPROXY=off GONOSUMDB=* go list -mod=mod -deps . >/dev/null", 1)
	follow(t, shell, ".", goJob)

	must(0, os.RemoveAll(shell.Path("kubereduce")))
	shell.Write("words", "a b a\n")
	shell.Run(shell.Command("sh", "-e", "-c", "coordinator run wordcount words counts; cat counts/part-*; task || true")).Want(0, "a\t2\nb\t1\n", "coordinator run")
}
