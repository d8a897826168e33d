package task

import (
	"errors"
	"math"
	"time"

	"github.com/kubereduce/kubereduce/internal/compress"
	"github.com/kubereduce/kubereduce/internal/conf"
	"github.com/kubereduce/kubereduce/internal/counters"
	"github.com/kubereduce/kubereduce/internal/input"
	"github.com/kubereduce/kubereduce/internal/protocol"
)

// Options are the job options that every task acts on.
type Options struct {
	Format input.Format
	// Timeout is how long an attempt may show no sign of work. Zero is for ever.
	Timeout time.Duration
	Limits  counters.Limits

	codec     *compress.Codec
	separator []byte
	lazy      bool
}

// OptionsOf reads and checks a job's options.
func OptionsOf(job string, c conf.Conf) (Options, error) {
	const tenMinutes = 600_000
	reader := c.Reader()
	format, formatErr := input.FormatOf(c, job == protocol.StreamingJob)
	limits, limitsErr := counters.LimitsOf(c)
	options := Options{
		Format:    format,
		Timeout:   time.Duration(reader.Int(conf.TaskTimeout, tenMinutes, 0, math.MaxInt64/int(time.Millisecond))) * time.Millisecond,
		Limits:    limits,
		codec:     compress.ForOutput(reader),
		separator: []byte(reader.String(conf.OutputSeparator, "\t")),
		lazy:      reader.Bool(conf.LazyOutput, false),
	}
	if class := reader.String(conf.OutputFormat, "TextOutputFormat"); conf.ClassName(class) != "TextOutputFormat" {
		reader.Reject(conf.OutputFormat, "TextOutputFormat; any other output format needs a JVM, which kubereduce does not have")
	}
	return options, errors.Join(formatErr, limitsErr, reader.Err())
}
