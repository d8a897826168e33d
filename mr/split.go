package mr

import (
	"iter"
	"slices"

	"github.com/kubereduce/kubereduce/internal/input"
)

// Split is a run of whole lines of one input file. If reading fails, its lines
// end early and the task fails, whatever Map returns.
type Split struct{ reader *input.Reader }

// Lines yields each line without its ending.
func (s *Split) Lines() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for lines := &s.reader.Lines; ; {
			if line, ok := lines.Next(); !ok || !yield(slices.Clip(line)) {
				return
			}
		}
	}
}

// Blocks yields many lines at a time, each ended by a single LF. It suits jobs
// that scan bytes and care little where lines end.
func (s *Split) Blocks() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for {
			if block, ok := s.reader.NextBlock(); !ok || !yield(block) {
				return
			}
		}
	}
}

// Offset returns where the line last yielded by Lines starts in the decompressed file.
func (s *Split) Offset() int64 { return s.reader.Offset() }

// Path returns the file's absolute path or URL.
func (s *Split) Path() string { return s.reader.Split().File.Location.String() }

// Name returns the last element of Path.
func (s *Split) Name() string { return s.reader.Split().File.Location.Name() }

// Start returns where the split begins in the file as it is stored.
func (s *Split) Start() int64 { return s.reader.Split().Start }

// Length returns the split's size in the file as it is stored.
func (s *Split) Length() int64 { return s.reader.Split().Length }

// Head returns the first n bytes of the decompressed file, or all of a shorter
// one, so that any split can read a header. They are valid until Map returns.
func (s *Split) Head(n int) ([]byte, error) { return s.reader.Head(n) }
