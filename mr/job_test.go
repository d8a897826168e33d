package mr_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/big"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/kubereduce/kubereduce/mr"
	"github.com/kubereduce/kubereduce/mr/mrtest"
	"github.com/kubereduce/kubereduce/mr/tuple"
)

func input(content string) mrtest.Options {
	return mrtest.Options{Input: map[string]string{"in.txt": content}}
}

// emitting returns a job that emits one value under the key k.
func emitting[V any](value V, codec mr.Codec[V]) mr.Definition {
	return define(mr.Job[V]{Codec: codec, Map: func(_ *mr.Task, _ *mr.Split, out *mr.Emitter[V]) error {
		out.EmitString("k", value)
		return nil
	}})
}

func TestValuesSurviveTheShuffleAndAreWrittenAsHadoopWould(t *testing.T) {
	type inner struct {
		Flags [2]bool
		Small int8
	}
	type nested struct {
		Name  string
		inner inner
		Data  []byte
		N     int
		Ratio float32
	}
	for want, job := range map[string]mr.Definition{
		"k\t-5\n":                              emitting(int64(-5), nil),
		"k\t255\n":                             emitting(uint8(255), nil),
		"k\t4.0\n":                             emitting(4.0, nil),
		"k\t1.0E7\n":                           emitting(1e7, nil),
		"k\t0.1\n":                             emitting(float32(0.1), nil),
		"k\t\n":                                emitting("", nil),
		"k\t\xff\n":                            emitting([]byte{0xff}, nil),
		"k\n":                                  emitting(mr.None{}, nil),
		"k\t1m0s\n":                            emitting(time.Minute, nil),
		"k\tmap[a:[1 2]]\n":                    emitting(map[string][]int{"a": {1, 2}}, mr.JSON[map[string][]int]{}),
		"k\t{é {[false true] -3} [7] 9 0.5}\n": emitting(nested{"é", inner{[2]bool{false, true}, -3}, []byte{7}, 9, 0.5}, nil),
	} {
		for _, mapOnly := range []bool{false, true} {
			options := input("x")
			options.MapOnly = mapOnly
			if got := mrtest.Run(t, job, options).Output; got != want {
				t.Errorf("map-only %v: got %q, want %q", mapOnly, got, want)
			}
		}
	}
}

func TestSecondarySortKeepsGroupsTogetherAndSkipsUnreadValues(t *testing.T) {
	job := define(mr.Job[int64]{
		Map: func(_ *mr.Task, in *mr.Split, out *mr.Emitter[int64]) error {
			var key tuple.Key
			for line := range in.Lines() {
				var name string
				var score int64
				if _, err := fmt.Sscan(string(line), &name, &score); err != nil {
					return err
				}
				out.Emit(key.Reset().Text(name).Int(score).Descending().Encoded(), 1)
			}
			return nil
		},
		Group: tuple.Prefix(1),
		Fold:  mr.Sum[int64],
		Reduce: func(_ *mr.Task, in *mr.Records[int64], out *mr.Output) error {
			for first, group := range in.Groups() {
				if tuple.Read(first).Text() == "skipped" {
					continue
				}
				for key, times := range group.All() {
					out.Linef("%s best %d, %d times", tuple.Read(first).Text(), tuple.Read(key).Skip().Int(), times)
					break
				}
			}
			return nil
		},
	})
	for _, sorted := range []bool{false, true} {
		options := input("b 2\na -1\nskipped 1\nb 10\na -7\nskipped 2\nb 10\nz 0\n")
		options.Reducers, options.Sorted = 3, sorted
		got := mrtest.Run(t, job, options)
		want := []string{"a best -1, 1 times\n", "b best 10, 2 times\n", "z best 0, 1 times\n"}
		if diff := cmp.Diff(want, slices.Sorted(strings.Lines(got.Output))); diff != "" {
			t.Errorf("sorted %v (-want +got):\n%s", sorted, diff)
		}
		if groups := got.Counters["Map-Reduce Framework"]["Reduce input groups"]; groups != 4 {
			t.Errorf("sorted %v: %d groups, want 4", sorted, groups)
		}
	}
}

func TestPartitionSeesValuesBeforeTheyAreFolded(t *testing.T) {
	options := input("k=1\nk=20\nk=3\nk=40\n")
	options.Reducers = 2
	got := mrtest.Run(t, define(mr.Job[int]{
		Map:       mapPairs(func(value string) int { return len(value) }),
		Fold:      mr.Sum[int],
		Partition: func(_ []byte, digits, _ int) int { return digits - 1 },
	}), options)
	if want := []string{"k\t2\n", "k\t4\n"}; !slices.Equal(got.Parts, want) {
		t.Errorf("got %q, want %q", got.Parts, want)
	}
}

func TestSplitsKnowTheirFileOffsetsAndHeader(t *testing.T) {
	options := input("\ufeffhead\r\nab\rc\n\nlast")
	options.MapOnly, options.Conf = true, map[string]string{"mapreduce.input.fileinputformat.split.maxsize": "3"}
	got := mrtest.Run(t, define(mr.Job[string]{Map: func(_ *mr.Task, in *mr.Split, out *mr.Emitter[string]) error {
		for line := range in.Lines() {
			head, err := in.Head(7)
			if err != nil {
				return err
			}
			out.Emit(line, fmt.Sprintf("%s@%d %s", in.Name(), in.Offset(), head[3:]))
		}
		return nil
	}}), options)
	want := "head\tin.txt@0 head\nab\tin.txt@9 head\nc\tin.txt@12 head\n\tin.txt@14 head\nlast\tin.txt@15 head\n"
	if got.Output != want || len(got.Parts) != 7 {
		t.Errorf("got %q in %d parts, want %q in 7", got.Output, len(got.Parts), want)
	}
}

func TestSetupReadsOptionsAndSideFiles(t *testing.T) {
	job := mr.Define("setup", func(c *mr.Conf) (mr.Job[string], error) {
		c.Require("n")
		values := fmt.Sprint(c.Int("n", 0), c.Float("f", 0.5), c.Bool("b", false), c.Duration("d", 0), " ", c.Choice("mode", "slow", "fast", "slow"))
		path, err := c.SideFile("names.txt")
		if err != nil {
			return mr.Job[string]{}, err
		}
		names, err := os.ReadFile(path)
		return mr.Job[string]{Map: func(_ *mr.Task, _ *mr.Split, out *mr.Emitter[string]) error {
			out.Emit(names, values)
			return nil
		}}, err
	})
	options := input("x")
	options.Conf, options.SideFiles = map[string]string{"n": " 7", "b": "TRUE", "d": "90s", "mode": "Fast"}, map[string]string{"names.txt": "side"}
	if got, want := mrtest.Run(t, job, options).Output, "side\t7 0.5 true 1m30s fast\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}

	options.Conf = map[string]string{"f": "half", "mode": "fats"}
	_, err := mrtest.Try(t, job, options)
	for _, want := range []string{"option n is missing", `option f is "half"`, "one of: fast, slow"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q in it", err, want)
		}
	}
}

func TestRecordsThatUserCodeLeavesUnreadStillCount(t *testing.T) {
	got := mrtest.Run(t, define(mr.Job[mr.None]{
		Map: func(_ *mr.Task, in *mr.Split, out *mr.Emitter[mr.None]) error {
			for line := range in.Lines() {
				if out.Emit(line, mr.None{}); string(line) == "b" {
					break
				}
			}
			return nil
		},
		Reduce: func(*mr.Task, *mr.Records[mr.None], *mr.Output) error { return nil },
	}), input("a\nb\nc\nd\n")).Counters["Map-Reduce Framework"]
	if got["Map input records"] != 4 || got["Reduce input records"] != 2 {
		t.Errorf("got %v, want 4 map and 2 reduce input records", got)
	}
}

func TestFailuresNameTheirCause(t *testing.T) {
	mapping := func(do func(*mr.Task, *mr.Emitter[string]) error) mr.Definition {
		return define(mr.Job[string]{Map: func(t *mr.Task, _ *mr.Split, out *mr.Emitter[string]) error { return do(t, out) }})
	}
	for name, c := range map[string]struct {
		job   mr.Definition
		input string
		want  []string
	}{
		"error":     {mapping(func(*mr.Task, *mr.Emitter[string]) error { return errors.New("no luck") }), "x", []string{"map-0 failed 2 times", "in.txt: no luck"}},
		"permanent": {mapping(func(*mr.Task, *mr.Emitter[string]) error { return mr.Permanent(errors.New("bad")) }), "x", []string{"map-0 failed: "}},
		"panic":     {mapping(func(*mr.Task, *mr.Emitter[string]) error { panic("ouch") }), "x", []string{"panic: ouch", "job_test.go"}},
		"goexit":    {mapping(func(*mr.Task, *mr.Emitter[string]) error { runtime.Goexit(); return nil }), "x", []string{"Goexit"}},
		"long line": {define(mr.Job[string]{Map: mapPairs(text)}), "a\n" + strings.Repeat("x", 140_000), []string{"line at byte 2", "raise -memory"}},
		"no codec":  {emitting([]int{1}, nil), "x", []string{"[]int", "mr.JSON"}},
		"large record": {mapping(func(_ *mr.Task, out *mr.Emitter[string]) error {
			out.Emit(bytes.Repeat([]byte("x"), 140_000), "")
			return nil
		}), "x", []string{"a record of 140001 bytes", "raise -memory"}},
		"counters": {mapping(func(t *mr.Task, _ *mr.Emitter[string]) error {
			for i := range 121 {
				t.Counter("Many", fmt.Sprint(i))
			}
			return nil
		}), "x", []string{"the limit is 120", "mapreduce.job.counters.max"}},
		"partition":   {define(mr.Job[string]{Map: mapPairs(text), Partition: func([]byte, string, int) int { return -1 }}), "k=v", []string{`returned -1 for key "k"`}},
		"short group": {define(mr.Job[string]{Map: mapPairs(text), Group: func([]byte) int { return -1 }}), "k=v", []string{`failed: `, `Group function returned -1 for key "k"`}},
		"long group": {define(mr.Job[string]{Map: mapPairs(text), Group: func([]byte) int { return 2 }, Partition: func([]byte, string, int) int { return 0 }}),
			"k=v", []string{"reduce-0 failed: ", "Group function returned 2"}},
		"timeout": {mapping(func(t *mr.Task, _ *mr.Emitter[string]) error {
			<-t.Context().Done()
			return nil
		}), "x", []string{"timed out", "mapreduce.task.timeout"}},
	} {
		options := input(c.input)
		options.Memory, options.Reducers, options.Conf = 1<<20, 2, map[string]string{"mapreduce.map.maxattempts": "2"}
		if name == "timeout" {
			options.Conf["mapreduce.task.timeout"] = "50"
		}
		got, err := mrtest.Try(t, c.job, options)
		for _, want := range c.want {
			if err == nil || !strings.Contains(err.Error(), want) || len(got.Parts) > 0 {
				t.Errorf("%s: got %d parts and %v, want none and %q", name, len(got.Parts), err, want)
			}
		}
	}
}

func TestALineOfAnEighthOfTheMemoryPassesWhole(t *testing.T) {
	const memory = 4 << 20
	long := strings.Repeat("x", memory/8-2)
	options := input(strings.Repeat(long+"=1\r\nshort=2\r\n", 9))
	options.Memory = memory
	if got, want := mrtest.Run(t, propertyJobs[2].job, options).Output, "short\t2,2,2,2,2,2,2,2,2\n"+long+"\t1,1,1,1,1,1,1,1,1\n"; got != want {
		t.Errorf("got %d bytes, want %d", len(got), len(want))
	}
}

func jsonError[V any](t *testing.T) string {
	_, err := mrtest.Try(t, emitting(*new(V), mr.JSON[V]{}), input("x"))
	return fmt.Sprint(err)
}

func TestJSONRefusesWhatItWouldLose(t *testing.T) {
	type mean struct{ sum float64 } //nolint:unused // only its name matters
	type counted struct{ N int }
	type whole struct {
		counted
		When  time.Time
		Large big.Int
		Next  []*whole
		Cache mean `json:"-"`
	}
	type shadowing struct {
		counted
		Total int `json:"N"`
	}
	for _, c := range [][2]string{
		{jsonError[whole](t), "<nil>"},
		{jsonError[mean](t), "field sum of mr_test.mean is not exported"},
		{jsonError[struct{ All map[string][]*mean }](t), "field sum"},
		{jsonError[struct{ mean }](t), "field sum"},
		{jsonError[map[string]big.Int](t), "of big.Int is not exported"},
		{jsonError[shadowing](t), "field Total of mr_test.shadowing has the JSON name of another"},
	} {
		if !strings.Contains(c[0], c[1]) {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}

func TestALoopCanResumeButNotRepeat(t *testing.T) {
	type records = mr.Records[string]
	reduce := func(do func(*records, *mr.Output)) string {
		got, err := mrtest.Try(t, define(mr.Job[string]{Map: mapPairs(text), Reduce: func(_ *mr.Task, in *records, out *mr.Output) error {
			do(in, out)
			return nil
		}}), input("a=1\nb=2\nb=3\nc=4\n"))
		return fmt.Sprint(got.Output, err)
	}
	for want, do := range map[string]func(*records, *mr.Output){
		"a []\nb [3]\nc []\n<nil>": func(in *records, out *mr.Output) {
			for key, group := range in.Groups() {
				for range group.Values() {
					break
				}
				out.Linef("%s %s", key, slices.Collect(group.Values()))
			}
		},
		"map[b:3 c:4]\n<nil>": func(in *records, out *mr.Output) {
			for range in.All() {
				break
			}
			rest := map[string]string{}
			for key, value := range in.All() {
				rest[string(key)] = value
			}
			out.Linef("%v", rest)
		},
		"ranged over a group's values a second time": func(in *records, out *mr.Output) {
			for _, group := range in.Groups() {
				out.Linef("%s %s", slices.Collect(group.Values()), slices.Collect(group.Values())[0])
			}
		},
		"ranged over its records a second time": func(in *records, _ *mr.Output) {
			for range in.Groups() {
			}
			for range in.All() {
			}
		},
	} {
		if got := reduce(do); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
