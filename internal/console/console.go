// Package console writes a run's log: as Hadoop's client does, or as JSON lines.
package console

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/kubereduce/kubereduce/internal/counters"
)

// Console is a log with progress. It is for one goroutine.
type Console struct {
	*slog.Logger
	out      io.Writer
	json     bool
	progress progressView
}

// New returns a console in the format "text" or "json". Text on a terminal gets progress bars.
func New(out *os.File, format string) (*Console, error) {
	c := &Console{out: out, json: format == "json"}
	c.progress = &progressLines{console: c}
	switch format {
	case "json":
		c.Logger = slog.New(slog.NewJSONHandler(out, nil))
	case "text":
		c.Logger = slog.New(textHandler{c})
		if width, _, err := term.GetSize(int(out.Fd())); err == nil && width > 0 && os.Getenv("TERM") != "dumb" {
			c.progress = &progressBars{console: c, terminal: out}
		}
	default:
		return nil, fmt.Errorf("-log-format is %q, but must be text or json", format)
	}
	return c, nil
}

// Counters writes the block that ends a log.
func (c *Console) Counters(totals counters.Set) {
	if c.json {
		c.Info("Counters", "counters", totals)
	} else {
		_ = c.writeLine(time.Now(), slog.LevelInfo, Clean(totals.String())) // there is nowhere else to say so
	}
}

func (c *Console) writeLine(at time.Time, level slog.Level, text string) error {
	_, err := fmt.Fprintf(c.out, "%s %s mapreduce.Job: %s\n", at.Format("2006-01-02 15:04:05,000"), level, text)
	return err
}

type textHandler struct{ console *Console }

func (textHandler) Enabled(context.Context, slog.Level) bool { return true }
func (h textHandler) WithAttrs([]slog.Attr) slog.Handler     { return h }
func (h textHandler) WithGroup(string) slog.Handler          { return h }

// Handle indents further lines, so that users' text cannot pass for a line of the log.
func (h textHandler) Handle(_ context.Context, record slog.Record) error {
	return h.console.writeLine(record.Time, record.Level, strings.ReplaceAll(Clean(record.Message), "\n", "\n    "))
}
