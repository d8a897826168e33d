package require

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/kubereduce/kubereduce/internal/counters"
)

func TestAnAbsentCounterIsZeroUnlessItIsASlip(t *testing.T) {
	totals := counters.Set{"Status": {"NOT_AVAILABLE": 9}, "Script": {"ERROR_1": 9, "1": 9}}
	const slip, warned, quiet = "did you mean counter(", "level=WARN", "level=INFO"
	for args, want := range map[string]string{
		`"Status", "NOT_AVAILABL"`: slip + `"Status", "NOT_AVAILABLE")?`,
		`"Status.NOT_AVAILABLE"`:   slip + `"Status", "NOT_AVAILABLE")?`,
		`"Statsu", "BAD_ROWS"`:     slip + `"Status", "BAD_ROWS")?`,
		`"script", "error-1"`:      slip + `"Script", "ERROR_1")?`,
		`"Failed map task"`:        slip + `"Job Counters", "Failed map tasks")?`,
		`"Script", "ERROR_2"`:      warned,
		`"Script", "-1"`:           warned,
		`"Script", "Bytes Read"`:   warned,
		`"Killed map tasks"`:       quiet,
		`"Status", "BAD_ROWS"`:     quiet,
	} {
		var log strings.Builder
		rule, err := Compile("counter("+args+") == 0", map[string][]string{"Status": {"NOT_AVAILABLE", "BAD_ROWS"}}, slog.New(slog.NewTextHandler(&log, nil)))
		if err != nil {
			t.Fatal(err)
		}
		err = rule.Check(totals)
		got := fmt.Sprint(&log, err)
		if !strings.Contains(got, want) || (err != nil) != strings.HasPrefix(want, slip) || strings.Contains(got, warned) != (want == warned) {
			t.Errorf("counter(%s): got %s, want %s", args, got, want)
		}
	}
}
