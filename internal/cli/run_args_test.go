package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/kubereduce/kubereduce/internal/failure"
)

func TestCommandLines(t *testing.T) {
	for line, want := range map[string]string{
		"sort a b out": "sort [a b] out [] {}",
		"-Da=b=c sort a -D x=1 out --D y= -D x=2 -D stray": `sort [a] out [] {"a":"b=c","x":"2"}`,
		"job -file f a out":                                           "job [a] out [f] {}",
		"job -output=out a -- -b":                                     "job [a -b] out [] {}",
		"streaming -input a b -file f g -input c -output out":         "streaming [a b c] out [f g] {}",
		"streaming a out -mapper first -mapper second":                `streaming [a] out [] {"stream.map.streamprocessor":"first"}`,
		"streaming a out -numReduceTasks 3 -reducer NONE":             `streaming [a] out [] {"mapreduce.job.reduces":"0"}`,
		"sort a out -jobconf mapred.map.tasks=4 -Dmapred.map.tasks=5": `sort [a] out [] {"mapreduce.job.maps":"4"}`,
	} {
		r, err := parseRun(strings.Fields(line))
		if err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		options, err := r.jobOptions(slog.New(slog.DiscardHandler))
		if got := fmt.Sprint(r.Job, " ", r.Input, " ", r.Output, " ", r.File, " ", options.JSON()); got != want || err != nil {
			t.Errorf("%s: got %s and %v, want %s", line, got, err, want)
		}
	}
}

func FuzzACommandLineIsWholeOrAUsageError(f *testing.F) {
	f.Add("streaming\n-input\na\nb\n-output\no\n-Dk=v")
	f.Add("sort\na\n\n-sorted=maybe")
	f.Add("-\n--\n-D\n-=")
	f.Add("sort\nin\n")
	f.Fuzz(func(t *testing.T, line string) {
		switch r, err := parseRun(strings.Split(line, "\n")); {
		case err == nil && (r.Job == "" || len(r.Input) == 0 || r.Output == ""):
			t.Errorf("%q was accepted as %+v", line, r)
		case err != nil && failure.KindOf(err) != failure.Usage && !errors.Is(err, errHelp):
			t.Errorf("%q gave %v, which is no usage error", line, err)
		}
	})
}

func TestADayOfOffsetIsACalendarDay(t *testing.T) {
	zone, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Skip(err)
	}
	afterShortDay := time.Date(2027, 3, 29, 0, 30, 0, 0, zone)
	for offset, want := range map[string]string{"": "03-29 00:30", "-1d": "03-28 00:30", "-24h": "03-27 23:30", "-1d30m": "03-28 00:00", "2d": "03-31 00:30"} {
		if got, err := shift(afterShortDay, offset); got.Format("01-02 15:04") != want || err != nil {
			t.Errorf("%q: got %v and %v, want %s", offset, got, err, want)
		}
	}
	if _, err := shift(afterShortDay, "yesterday"); err == nil {
		t.Error("a word was accepted")
	}
}
