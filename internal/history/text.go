package history

import (
	"bytes"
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
	"github.com/kubereduce/kubereduce/internal/fsshell"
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
			cells[i] = fsshell.CleanLine(cell)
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
			if len(text.Content) > 0 && !bytes.HasSuffix(text.Content, []byte("\n")) {
				text.Content = append(text.Content, '\n')
			}
			if _, err := fmt.Fprintf(w, "==> %s <==\n%s", fsshell.CleanLine(text.heading()), console.Clean(string(text.Content))); err != nil {
				return err
			}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return errors.Join(unread...)
}

func (l Log) heading() string {
	heading := fmt.Sprintf("%s, try %d", l.Task, l.Try)
	for _, part := range [][2]string{{", ", string(l.State)}, {" on ", l.Host}, {": ", l.Cause()}} {
		if part[1] != "" {
			heading += part[0] + part[1]
		}
	}
	return heading
}

// Size writes a count of bytes as people do.
func Size(bytes int64) string { return humanize.IBytes(uint64(max(0, bytes))) }
