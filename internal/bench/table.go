package main

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

// table prints results as they come, in a Markdown table for each group.
type table struct {
	out      io.Writer
	programs []program
	group    string
	earlier  map[string]result
}

func newTable(out io.Writer, b *bench) *table {
	fmt.Fprintf(out, "Seed %d, scale %v, %d cores, %s/%s. A cell has the median time of %d runs, in brackets its ratio to kubereduce's,\n"+
		"and the peak RSS of the largest process. \"In all\" is the peak of the sum over all processes.\n",
		b.seed, b.scale, runtime.GOMAXPROCS(0), runtime.GOOS, runtime.GOARCH, b.runs)
	return &table{out: out, programs: b.programs, earlier: map[string]result{}}
}

func (t *table) add(w workload, r result) {
	if len(r.usage) == 0 {
		return
	}
	group, name, _ := strings.Cut(w.name, "/")
	if group != t.group {
		t.start(group)
	}
	cells := []string{name, humanize.Bytes(uint64(r.inputBytes))}
	for _, p := range t.programs {
		cells = append(cells, r.cell(p, w.sumMemory))
	}
	var notes []string
	for _, goal := range w.goals {
		notes = append(notes, goal(r, t.earlier))
	}
	if !r.checked {
		notes = append(notes, "answer not checked")
	}
	notes = slices.DeleteFunc(notes, func(note string) bool { return note == "" })
	t.row(append(cells, strings.Join(notes, "; ")))
	t.earlier[w.name] = r
}

func (t *table) start(group string) {
	t.group = group
	titles := []string{group, "input"}
	for _, p := range t.programs {
		titles = append(titles, string(p))
	}
	titles = append(titles, "target")
	fmt.Fprintln(t.out)
	t.row(titles)
	t.row(slices.Repeat([]string{"---"}, len(titles)))
}

func (t *table) row(cells []string) { fmt.Fprintf(t.out, "| %s |\n", strings.Join(cells, " | ")) }

func (r result) cell(p program, sumMemory bool) string {
	used, ran := r.usage[p]
	if !ran {
		return ""
	}
	text := fmt.Sprintf("%.3f s", used.Time.Seconds())
	if p != kubereduce {
		text += fmt.Sprintf(" (%.2fx)", r.speedUp(used.Time))
	}
	text += fmt.Sprintf(", %d MiB", used.Largest>>20)
	if sumMemory {
		text += fmt.Sprintf(", %d in all", used.Tree>>20)
	}
	return text
}
