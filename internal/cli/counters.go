package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/kubereduce/kubereduce/internal/console"
	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/history"
	"github.com/kubereduce/kubereduce/internal/store"
)

const countersHelp = `coordinator counters [options] OUTPUT

Prints the counters of the last run on an output, whether it has succeeded, has
failed or is still running.

Examples:
  coordinator counters s3://data/out
  coordinator counters -json out | jq '."Map-Reduce Framework"."Map input records"'
`

// RunChoice is the settings of a command that looks at one run.
type RunChoice struct {
	Run string `flag:"run" arg:"ID" desc:"An earlier run, as coordinator history lists it (the last)"`
	StoreSettings
}

// load reads the chosen run, and warns if it is not a success.
func (c RunChoice) load(ctx context.Context, output string) (reader history.Reader, run history.Run, err error) {
	var base store.Location
	if reader.Store, base, err = c.open(); err != nil {
		return reader, run, err
	}
	folder, err := store.Parse(output, base)
	if err != nil {
		return reader, run, err
	}
	if c.Run == "" {
		run, err = reader.Latest(ctx, folder)
	} else {
		run, err = reader.Load(ctx, history.Ref{Folder: folder, Name: c.Run})
	}
	if err == nil {
		if caveat := reader.Caveat(ctx, run); caveat != "" {
			remark(caveat)
		}
	}
	return reader, run, err
}

// remark tells the user something that is not part of a command's result.
func remark(text string) { fmt.Fprintln(os.Stderr, "coordinator:", console.Clean(text)) }

type countersSettings struct {
	JSON bool `flag:"json" desc:"Print a JSON object: group, then counter, then value"`
	RunChoice
}

func countersCommand() command {
	return command{name: "counters", summary: "Print a run's counters", help: countersHelp, flags: &countersSettings{}, run: runCounters}
}

func runCounters(ctx context.Context, args []string) error {
	var settings countersSettings
	words, err := parseWithStore(&settings, &settings.StoreSettings, args)
	if err != nil {
		return err
	}
	if len(words) != 1 {
		return failure.Usage.Errorf("name one output: coordinator counters OUTPUT")
	}
	reader, run, err := settings.load(ctx, words[0])
	if err != nil {
		return err
	}
	totals, err := reader.Counters(ctx, run)
	if err != nil {
		return err
	}
	return toStdout(func(w io.Writer) error {
		if settings.JSON {
			return json.NewEncoder(w).Encode(totals)
		}
		_, err := fmt.Fprintln(w, console.Clean(totals.String()))
		return err
	})
}
