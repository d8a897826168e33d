// Package input finds a job's files, cuts them into splits and reads their records.
package input

import (
	"fmt"
	"math"

	"github.com/kubereduce/kubereduce/internal/conf"
	"github.com/kubereduce/kubereduce/internal/store"
)

// The input formats, by the last part of their class names.
const (
	TextFormat     = "TextInputFormat"
	KeyValueFormat = "KeyValueTextInputFormat"
	NLineFormat    = "NLineInputFormat"
)

const (
	blockSize = 128 << 20
	// Smaller splits cost more to start than to run, so they are made only on request.
	smallestDefaultSplit = 4 << 20
	goJobMaps            = 64
	// Scripts that skip a header lose a line at every cut, so Streaming keeps Hadoop's default.
	streamingMaps = 2
)

// Format is how a job's options say to find, split and read its input.
type Format struct {
	// Class is one of the formats above.
	Class string

	recursive, ignoreSubfolders bool
	maps                        int
	minSplit, maxSplit          int64
	linesPerSplit               int
	delimiter                   []byte
	skipLength                  int
	decodeUTF16                 bool
}

// FormatOf reads a job's options. Streaming follows Hadoop's old API, which has
// no largest split size, and never decodes bytes.
func FormatOf(c conf.Conf, streaming bool) (Format, error) {
	options := c.Reader()
	f := Format{
		Class:            conf.ClassName(options.String(conf.InputFormat, TextFormat)),
		recursive:        options.Bool(conf.Recursive, false),
		ignoreSubfolders: options.Bool(conf.IgnoreSubfolders, false),
		maps:             streamingMaps,
		minSplit:         smallestDefaultSplit,
		maxSplit:         math.MaxInt64,
		linesPerSplit:    options.Int(conf.LinesPerMap, 1, 1, math.MaxInt),
		skipLength:       options.Int(conf.MaxLineLength, math.MaxInt, 1, math.MaxInt),
	}
	if f.Class != TextFormat && f.Class != KeyValueFormat && f.Class != NLineFormat {
		options.Reject(conf.InputFormat, TextFormat+", "+KeyValueFormat+" or "+NLineFormat+
			" of org.apache.hadoop.mapred; other input formats, sequence files among them, need a JVM")
	}
	if !streaming {
		f.maps = goJobMaps
		f.maxSplit = int64(options.Int(conf.MaxSplitSize, math.MaxInt, 1, math.MaxInt))
		f.decodeUTF16 = f.Class != NLineFormat
	}
	if f.minSplit = min(f.minSplit, f.maxSplit); options.Has(conf.Maps) {
		f.minSplit = 1
	}
	f.maps = max(1, options.Int(conf.Maps, f.maps, 0, math.MaxInt))
	f.minSplit = max(1, int64(options.Int(conf.MinSplitSize, int(f.minSplit), 0, math.MaxInt)))
	// Hadoop honours the delimiter in TextInputFormat alone.
	if options.Has(conf.RecordDelimiter) && f.Class == TextFormat {
		f.delimiter = []byte(options.String(conf.RecordDelimiter, ""))
	}
	return f, options.Err()
}

// Split is the part of a file that one call of a mapper reads.
type Split struct {
	// Number counts the job's splits from 0, in input order.
	Number int          `json:"number"`
	File   store.Object `json:"file"`
	Start  int64        `json:"start"`
	Length int64        `json:"length"`
	// Lines, if set, says that the range is exactly that many lines of the
	// decoded file. Otherwise it is stored bytes, cut with no regard to lines.
	Lines int `json:"lines,omitempty"`
}

// String names the split's file, and its range unless that is the whole file.
func (s Split) String() string {
	if s.Start == 0 && s.Length == s.File.Size {
		return s.File.Location.String()
	}
	return fmt.Sprintf("%s (bytes %d to %d)", s.File.Location, s.Start, s.Start+s.Length)
}

// owned returns the offsets between which the split's records start.
func (s Split) owned() (from, to int64) {
	from, to = s.Start, s.Start+s.Length
	if s.Lines > 0 {
		return from, to
	}
	if to == s.File.Size {
		to = math.MaxInt64 - 1
	}
	// As in Hadoop, a line that starts right on an edge goes to the earlier split.
	if from > 0 {
		from++
	}
	return from, to + 1
}
