package mr_test

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kubereduce/kubereduce/mr"
	"github.com/kubereduce/kubereduce/mr/mrtest"
)

// digest folds in a way that shows any change in the order of values.
type digest struct{ Sum, Power uint64 }

func digestOf(value string) digest {
	n, _ := strconv.ParseUint(value, 10, 64)
	return digest{n, 31}
}

func (d digest) then(later digest) digest {
	return digest{d.Sum*later.Power + later.Sum, d.Power * later.Power}
}

func mapPairs[V any](value func(string) V) func(*mr.Task, *mr.Split, *mr.Emitter[V]) error {
	return func(t *mr.Task, in *mr.Split, out *mr.Emitter[V]) error {
		for line := range in.Lines() {
			key, text, _ := bytes.Cut(line, []byte("="))
			t.Counter("Test", "KEY_BYTES").Add(int64(len(key)))
			out.Emit(key, value(string(text)))
		}
		return nil
	}
}

func joinValues(in *mr.Records[string], emit func(key []byte, joined string)) {
	for key, group := range in.Groups() {
		emit(key, strings.Join(slices.Collect(group.Values()), ","))
	}
}

func define[V any](job mr.Job[V]) mr.Definition {
	return mr.Define("test", func(*mr.Conf) (mr.Job[V], error) { return job, nil })
}

func text(value string) string { return value }

func reduceJoined(_ *mr.Task, in *mr.Records[string], out *mr.Output) error {
	joinValues(in, func(key []byte, joined string) { out.Write(key, []byte(joined)) })
	return nil
}

func joined(values []string) string { return strings.Join(values, ",") }

// Each job takes another path through the engine, and has a summary of a key's values in order.
var propertyJobs = []struct {
	name    string
	job     mr.Definition
	summary func(values []string) string
}{
	{"reduce", define(mr.Job[string]{Map: mapPairs(text), Reduce: reduceJoined}), joined},
	{"fold after the sort", define(mr.Job[[]byte]{
		Map:  mapPairs(func(value string) []byte { return []byte(value) }),
		Fold: func(a, b []byte) []byte { return append(append(a, ','), b...) },
	}), joined},
	{"combine", define(mr.Job[string]{
		Map: mapPairs(text), Reduce: reduceJoined,
		Combine: func(_ *mr.Task, in *mr.Records[string], out *mr.Emitter[string]) error {
			unordered := map[string]string{}
			joinValues(in, func(key []byte, joined string) { unordered[string(key)] = joined })
			for key, value := range unordered {
				out.EmitString(key, value)
			}
			return nil
		},
	}), joined},
	{"fold in the table", define(mr.Job[digest]{Map: mapPairs(digestOf), Fold: digest.then}), func(values []string) string {
		total := digest{0, 1}
		for _, value := range values {
			total = total.then(digestOf(value))
		}
		return fmt.Sprint(total)
	}},
}

// reference is MapReduce in memory.
func reference(lines []string, reducers int, summary func([]string) string) (parts []string, groups int) {
	values := map[string][]string{}
	for _, line := range lines {
		key, value, _ := strings.Cut(line, "=")
		values[key] = append(values[key], value)
	}
	parts = make([]string, reducers)
	for _, key := range slices.Sorted(maps.Keys(values)) {
		parts[hadoopHash(key)%reducers] += key + "\t" + summary(values[key]) + "\n"
	}
	return parts, len(values)
}

func hadoopHash(key string) int {
	h := int32(1)
	for _, b := range []byte(key) {
		h = 31*h + int32(int8(b))
	}
	return int(h & 0x7fffffff)
}

func randomKey(random *rand.Rand, stems []string) string {
	key := []byte(stems[random.IntN(len(stems))])
	for range random.IntN(5) {
		key = append(key, "\x00ab\xff"[random.IntN(4)])
	}
	return string(key)
}

func randomInput(random *rand.Rand) (files map[string]string, lines []string) {
	stems := []string{"", "k", "seven77", "fifteen-letters", strings.Repeat("long/", 60), strings.Repeat("long/", 61)}
	for range random.IntN(30) {
		stems = append(stems, strconv.FormatUint(random.Uint64()>>random.IntN(64), 36))
	}
	files = map[string]string{}
	for file := range 1 + random.IntN(4) {
		var content strings.Builder
		for range random.IntN(4000) {
			line := fmt.Sprintf("%s=%d", randomKey(random, stems), random.IntN(100))
			lines = append(lines, line)
			content.WriteString(line + []string{"\n", "\n", "\r\n", "\r"}[random.IntN(4)])
		}
		files[fmt.Sprint("file", file)] = content.String()
	}
	return files, lines
}

func TestEveryConfigurationGivesTheReferenceResult(t *testing.T) {
	var spilledTwice, mergedTwice int
	for seed := range uint64(120) {
		random := rand.New(rand.NewPCG(seed, 1))
		files, lines := randomInput(random)
		job := propertyJobs[seed%uint64(len(propertyJobs))]
		options := mrtest.Options{
			Input: files, Reducers: 1 + random.IntN(5), Sorted: random.IntN(3) == 0,
			Memory: 16 << 10 << random.IntN(9), Parallelism: 1 + random.IntN(4),
			Conf: map[string]string{"mapreduce.job.maps": strconv.Itoa(1 + random.IntN(40))},
		}
		got := mrtest.Run(t, job.job, options)

		want, groups := reference(lines, options.Reducers, job.summary)
		if options.Sorted {
			want, _ = reference(lines, 1, job.summary)
			got.Parts = []string{got.Output}
		}
		if diff := cmp.Diff(want, got.Parts); diff != "" {
			t.Fatalf("seed %d, %s: parts (-want +got):\n%.2000s", seed, job.name, diff)
		}
		keyBytes := 0
		for _, line := range lines {
			keyBytes += strings.Index(line, "=")
		}
		framework := got.Counters["Map-Reduce Framework"]
		counted := []int64{framework["Map input records"], framework["Map output records"], framework["Reduce input groups"], framework["Reduce output records"], got.Counters["Test"]["KEY_BYTES"]}
		if want := []int64{int64(len(lines)), int64(len(lines)), int64(groups), int64(groups), int64(keyBytes)}; !slices.Equal(counted, want) {
			t.Fatalf("seed %d, %s: counters are %v, want %v", seed, job.name, counted, want)
		}
		if framework["Combine output records"] > int64(groups*options.Parallelism) {
			spilledTwice++
		}
		if framework["Spilled Records"] > framework["Reduce input records"] {
			mergedTwice++
		}
	}
	if spilledTwice < 10 || mergedTwice < 10 {
		t.Errorf("only %d runs spilled more than once and %d merged in several passes", spilledTwice, mergedTwice)
	}
}

func TestSortedPartsAreEven(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	shapes := map[string]func(i int) string{
		"random":          func(int) string { return strconv.FormatUint(random.Uint64(), 36) },
		"already sorted":  func(i int) string { return fmt.Sprintf("%09d", i) },
		"long prefixes":   func(int) string { return fmt.Sprint(strings.Repeat("x", 300), random.IntN(5000)) },
		"growing lengths": func(i int) string { return fmt.Sprintf("%06d%s", i, strings.Repeat("y", i/200)) },
	}
	for name, key := range shapes {
		var input strings.Builder
		for i := range 30_000 {
			input.WriteString(key(i) + "=\n")
		}
		const reducers = 7
		got := mrtest.Run(t, define(mr.Job[string]{Map: mapPairs(text)}), mrtest.Options{
			Input: map[string]string{"in": input.String()}, Reducers: reducers, Sorted: true, Memory: 1 << 20, Parallelism: 4,
			Conf: map[string]string{"mapreduce.job.maps": "16"},
		})
		for i, part := range got.Parts {
			if share := float64(len(part)*reducers) / float64(len(got.Output)); share < 0.9 || share > 1.1 {
				t.Errorf("%s: part %d is %.2f of an even share", name, i, share)
			}
		}
	}
}
