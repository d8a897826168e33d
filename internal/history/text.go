package history

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/kubereduce/kubereduce/internal/console"
)

// PrintRuns writes a table with a line for each run.
func (r Reader) PrintRuns(w io.Writer, runs []Run) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "RUN\tSTATE\tJOB\tSTARTED\tTOOK\tINPUT\tOUTPUT\tNOTE")
	for _, run := range runs {
		cells := []string{run.Name, string(run.Status()), "-", "-", "-", "-", r.Path(run.Folder), run.Note()}
		if run.Record != nil {
			copy(cells[2:], []string{run.Job, run.Started.Local().Format(time.DateTime), Duration(run.Took()), Size(run.InputBytes)})
		}
		for i, cell := range cells {
			cells[i] = console.CleanLine(cell)
		}
		fmt.Fprintln(table, strings.TrimSuffix(strings.Join(cells, "\t"), "\t"))
	}
	return table.Flush()
}

// PrintLogs writes each log under a heading, in a form that cannot act on a terminal.
func (r Reader) PrintLogs(ctx context.Context, w io.Writer, logs []Log) error {
	var unread []error
	for batch := range slices.Chunk(logs, parallelRequests) {
		for _, text := range r.Read(ctx, batch) {
			unread = append(unread, text.Err)
			if _, err := fmt.Fprintf(w, "==> %s <==\n%s", console.CleanLine(text.heading()), text.body()); err != nil {
				return err
			}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return errors.Join(unread...)
}

// body is the log, followed by what it lacks of the failure, such as a panic's stack.
func (t Text) body() string {
	body := string(t.Content)
	if t.Failure != nil {
		if _, detail, _ := strings.Cut(strings.TrimSpace(t.Failure.Message), "\n"); !strings.Contains(body, detail) {
			body = endLine(body) + detail
		}
	}
	return console.Clean(endLine(body))
}

func endLine(text string) string {
	if text == "" {
		return ""
	}
	return strings.TrimSuffix(text, "\n") + "\n"
}

func (l Log) heading() string {
	heading := fmt.Sprintf("%s, try %d", l.Task, l.Try)
	if l.State != "" {
		heading += ", " + string(l.State)
	}
	if l.Host != "" {
		heading += " on " + l.Host
	}
	if l.Failure != nil {
		heading += ": " + l.Cause()
	}
	return heading
}

// Size writes a count of bytes as people do.
func Size(bytes int64) string { return humanize.IBytes(uint64(max(0, bytes))) }
