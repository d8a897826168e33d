package faults

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/kubereduce/kubereduce/internal/counters"
	"github.com/kubereduce/kubereduce/internal/task"
	"github.com/kubereduce/kubereduce/mr"
)

// salted is a job in which no two attempts agree. Each draws a salt, writes it
// on every line and adds it to a counter, and a map's keys are random. So any
// mixing of attempts loses or doubles a line, or parts the output from the counters.
var salted = task.Definition(mr.Define("salted", func(c *mr.Conf) (mr.Job[string], error) {
	salt, perLine, padding := rand.Int64N(1<<40), c.Duration("perLine", 0), c.Int("padding", 0)
	ownCounter := c.Bool("ownCounter", false)
	return mr.Job[string]{
		Map: func(t *mr.Task, split *mr.Split, out *mr.Emitter[string]) error {
			if ownCounter {
				t.Counter("splits", split.Name())
			}
			for line := range split.Lines() {
				toil(t, perLine)
				t.Counter("salts", "sum").Add(salt)
				out.EmitString(fmt.Sprintf("%08x", rand.Uint32()), fmt.Sprint(string(line), " ", salt))
			}
			for range padding / 1000 {
				out.EmitString("", noise(1000))
			}
			return nil
		},
		Reduce: func(t *mr.Task, records *mr.Records[string], out *mr.Output) error {
			t.Logf("salt %d", salt)
			for key, value := range records.All() {
				if len(key) > 0 {
					toil(t, perLine)
					t.Counter("salts", "sum").Add(salt)
					out.Linef("%s\t%s %d", key, value, salt)
				}
			}
			return nil
		},
	}, nil
}))

func toil(t *mr.Task, d time.Duration) {
	select {
	case <-t.Context().Done():
	case <-time.After(d):
	}
}

var saltSum = counters.Name{Group: "salts", Counter: "sum"}

func noise(size int) string {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(rand.Uint32())
	}
	return string(data)
}

// checkAnswer says how parts and counters differ from one run of the job over input.
func checkAnswer(input []string, parts string, totals counters.Set, sorted bool) error {
	var keys, lines []string
	var sum int64
	for line := range strings.Lines(parts) {
		var key, text string
		var mapSalt, reduceSalt int64
		_, _ = fmt.Sscan(line, &key, &text, &mapSalt, &reduceSalt) // a map-only job has no second salt
		keys, lines, sum = append(keys, key), append(lines, text), sum+mapSalt+reduceSalt
	}
	switch slices.Sort(lines); {
	case !slices.Equal(lines, input):
		return fmt.Errorf("the output has the lines %v, want %v", lines, input)
	case sorted && !slices.IsSorted(keys):
		return fmt.Errorf("the keys are out of order: %v", keys)
	case totals.Get(saltSum) != sum || totals.Get(counters.MapInputRecords) != int64(len(input)):
		return fmt.Errorf("the counters are not those of the output, whose salts add up to %d: %s", sum, totals)
	}
	return nil
}
