package jobs_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/kubereduce/kubereduce/internal/jobs/delaycount"
	"github.com/kubereduce/kubereduce/internal/jobs/sort"
	"github.com/kubereduce/kubereduce/internal/jobs/wordcount"
	"github.com/kubereduce/kubereduce/mr"
	"github.com/kubereduce/kubereduce/mr/mrtest"
)

func randomText(seed uint64, size int) string {
	const alphabet = "aab \t\n\r\f\v\x00\x1f!\xa0\xe0\x80"
	random := rand.New(rand.NewPCG(seed, 0))
	text := []byte("a")
	for range size {
		text = append(text, strings.Repeat(string(alphabet[random.IntN(len(alphabet))]), 1+random.IntN(100)/99*70)...)
		text = append(text, alphabet[random.IntN(len(alphabet))])
	}
	return string(text)
}

func TestWordCountCutsAsStringTokenizerDoes(t *testing.T) {
	text := randomText(1, 200_000)
	counts := map[string]int{}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" \t\n\r\f", r) }) {
		counts[word]++
	}
	var want strings.Builder
	for _, word := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(&want, "%s\t%d\n", word, counts[word])
	}
	if got := mrtest.Run(t, wordcount.Job, mrtest.Options{Input: map[string]string{"in": text}}).Output; got != want.String() {
		t.Errorf("got %d bytes that differ from the %d wanted", len(got), want.Len())
	}
}

func TestSortWritesLinesUnchanged(t *testing.T) {
	got := mrtest.Run(t, sort.Job, mrtest.Options{Input: map[string]string{"in": "b\t\n\xff\nb\n\nB x \nb\nb\tz\ta"}, Reducers: 3, Sorted: true})
	if want := "\nB x \nb\nb\nb\t\nb\tz\ta\n\xff\n"; got.Output != want {
		t.Errorf("got %q, want %q", got.Output, want)
	}
}

func TestBuiltInJobsDoNotAllocatePerRecord(t *testing.T) {
	const records = 200_000
	var rows strings.Builder
	rows.WriteString("Year,Month,DepDelay,Name\n")
	for i := range records {
		fmt.Fprintf(&rows, "%d,%d,%s,\"a, %d\"\n", 2000+i%9, 1+i%12, []string{"-4", "NA", "7.00", "", "0"}[i%5], i)
	}
	for name, job := range map[string]mr.Definition{"delaycount": delaycount.Job, "wordcount": wordcount.Job, "sort": sort.Job} {
		options := mrtest.Options{Input: map[string]string{"in": rows.String()}, Conf: map[string]string{"workType": "departure"}, Reducers: 2}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		mrtest.Run(t, job, options)
		runtime.ReadMemStats(&after)
		if allocations := after.Mallocs - before.Mallocs; allocations > records/20 {
			t.Errorf("%s made %d allocations for %d records", name, allocations, records)
		}
	}
}
