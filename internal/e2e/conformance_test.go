package e2e

import (
	"compress/bzip2"
	"compress/gzip"
	"compress/zlib"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kubereduce/kubereduce/internal/e2e/harness"
)

type goldenCase struct {
	Args         []string
	Files        map[string]string
	FilesBase64  map[string][]byte `json:"files_base64"`
	Fails        bool
	Output       map[string]string
	OutputBase64 map[string][]byte `json:"output_base64"`
	Compare      string
	Counters     map[string]map[string]int64
}

func TestGoldenCasesFromHadoop(t *testing.T) {
	paths := must(filepath.Glob("testdata/conformance/*.json"))
	if len(paths) == 0 {
		t.Fatal("there are no cases")
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".json"), func(t *testing.T) {
			t.Parallel()
			var c goldenCase
			must(0, json.Unmarshal(must(os.ReadFile(path)), &c))
			c.check(t)
		})
	}
}

func (c goldenCase) check(t *testing.T) {
	shell := harness.NewShell(t, together(c.Files, c.FilesBase64))
	result := shell.Coordinator(append([]string{"run", "streaming"}, c.Args...)...)
	if (result.Status != 0) != c.Fails || shell.Exists("out/_SUCCESS") == c.Fails {
		t.Fatalf("exit status %d, want failure %v:\n%s", result.Status, c.Fails, result.Stderr)
	}

	want, got := together(c.Output, c.OutputBase64), map[string]string{}
	for _, name := range shell.Glob("out/[^_.]*") {
		got[filepath.Base(name)] = decompress(name, shell.Read(name))
	}
	for _, parts := range []map[string]string{want, got} {
		for name, part := range parts {
			if c.Compare == "sorted-lines" {
				parts[name] = strings.Join(slices.Sorted(strings.Lines(part)), "")
			}
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("output (-want +got):\n%s", diff)
	}

	logged := countersIn(result.Stderr)
	for group, want := range c.Counters {
		if group == "Map-Reduce Framework" {
			maps.DeleteFunc(logged[group], func(name string, _ int64) bool { _, listed := want[name]; return !listed })
		}
		if !maps.Equal(want, logged[group]) {
			t.Errorf("%s: got %v, want %v", group, logged[group], want)
		}
	}
}

func together(text map[string]string, binary map[string][]byte) map[string]string {
	files := map[string]string{}
	maps.Copy(files, text)
	for name, data := range binary {
		files[name] = string(data)
	}
	return files
}

// decompress uses the standard library, which shares no code with the product's codecs.
func decompress(name, data string) string {
	var r io.Reader = strings.NewReader(data)
	switch filepath.Ext(name) {
	case ".gz":
		r = must(gzip.NewReader(r))
	case ".deflate":
		r = must(zlib.NewReader(r))
	case ".bz2":
		r = bzip2.NewReader(r)
	}
	return string(must(io.ReadAll(r)))
}

var countersBlock = regexp.MustCompile(`Counters: \d+\n((?:\t.*\n)*)`)

func countersIn(log string) map[string]map[string]int64 {
	groups := map[string]map[string]int64{}
	var group string
	for _, block := range countersBlock.FindAllStringSubmatch(log, 1) {
		for line := range strings.SplitSeq(strings.TrimSuffix(block[1], "\n"), "\n") {
			if counter, ok := strings.CutPrefix(line, "\t\t"); ok {
				i := strings.LastIndex(counter, "=")
				groups[group][counter[:i]] = must(strconv.ParseInt(counter[i+1:], 10, 64))
			} else {
				group = line[1:]
				groups[group] = map[string]int64{}
			}
		}
	}
	return groups
}
