package main

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestBenchmark(t *testing.T) {
	b, err := setUp(t.Context(), options{dir: t.TempDir(), disk: t.TempDir(), peers: "duckdb,coreutils", scale: 0.0005, seed: 7, runs: 1})
	if err != nil {
		t.Fatal(err)
	}

	for _, w := range slices.Concat(headline, width) {
		if strings.HasSuffix(w.name, "/small") {
			continue // at this scale it repeats the large one
		}
		t.Run(w.name, func(t *testing.T) {
			w.commands = maps.Clone(w.commands)
			// A thousand processes would take most of the test's time.
			w.commands[kubereduce] = strings.Replace(w.commands[kubereduce], "-numReduceTasks 1000", "-numReduceTasks 10", 1)
			r, err := b.contest(t.Context(), w)
			if err != nil {
				t.Fatal(err)
			}
			if !r.checked {
				t.Error("nothing was compared with kubereduce's answer")
			}
		})
	}

	wrong := map[string]struct {
		order         order
		command, want string
	}{
		"a lost line":     {anyOrder, "sed 1d {in} >{out}/part", "differ"},
		"a changed byte":  {anyOrder, "sed '9s/^./_/' {in} >{out}/part", "differ"},
		"no last newline": {anyOrder, `printf %s "$(cat {in})" >{out}/part`, "differ"},
		"no output":       {anyOrder, "true", "no lines"},
		"another order":   {sameOrder, "sort {in} >{out}/part", "different orders"},
		"unsorted parts":  {byteOrder, "sort {in} | sed 1d >{out}/part-0; sort {in} | sed -n 1p >{out}/part-1", "not sorted"},
		"a failed stage":  {anyOrder, "false | cat {in} >{out}/part", "exit status 1"},
	}
	for name, c := range wrong {
		t.Run("catches "+name, func(t *testing.T) {
			w := workload{input: records, order: c.order, commands: commands{kubereduce: c.command}, reference: theInput, onDisk: true}
			if _, err := b.contest(t.Context(), w); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want an error with %q", err, c.want)
			}
			if left, _ := os.ReadDir(b.disk); len(left) > 0 {
				t.Errorf("%s was left on disk", left[0].Name())
			}
		})
	}
}

func TestTheSeedDecidesTheInput(t *testing.T) {
	for _, in := range []input{flights, quotedFlights, words, records, urls, scores} {
		generate := func(seed uint64) string {
			path := filepath.Join(t.TempDir(), "input")
			if _, err := in.scaled(0.0001).provide(t.Context(), path, seed); err != nil {
				t.Fatal(err)
			}
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			return string(text)
		}
		if first := generate(1); first != generate(1) || first == generate(2) {
			t.Errorf("%s must be the same for one seed, and differ for another", in.name)
		}
	}
}
