package web

import (
	"cmp"
	"maps"
	"slices"

	"github.com/kubereduce/kubereduce/internal/history"
	"github.com/kubereduce/kubereduce/internal/protocol"
)

const (
	partitionsHeight = 130
	mostColumns      = 200
	widestColumn     = 64
	// A partition is skewed if it is over this many times the median of the others.
	skewFactor = 2
)

// partitions shows the input of each reducer that has started.
type partitions struct {
	Columns []column
	Count   int
	// PerColumn is how many partitions a column stands for. It shows the largest of them.
	PerColumn int
	Largest   history.Attempt
	// Median is that of all but the largest.
	Median  int64
	MedianY float64
	Skewed  bool
	// Times compares the largest with the median, and Percent with the total.
	Times, Percent float64
}

type column struct {
	history.Attempt
	box
	Skewed, Labelled bool
}

func partitionsOf(tries []history.Attempt) partitions {
	byNumber := map[int]history.Attempt{}
	for _, try := range tries {
		if try.Task.Phase == protocol.Reduce && try.InputBytes >= byNumber[try.Task.Number].InputBytes {
			byNumber[try.Task.Number] = try
		}
	}
	if len(byNumber) < 2 {
		return partitions{}
	}
	bySize := func(a, b history.Attempt) int { return cmp.Compare(a.InputBytes, b.InputBytes) }
	all := slices.SortedFunc(maps.Values(byNumber), func(a, b history.Attempt) int { return a.Task.Number - b.Task.Number })
	sorted := slices.SortedStableFunc(slices.Values(all), bySize)
	var total float64
	for _, try := range all {
		total += float64(try.InputBytes)
	}

	p := partitions{
		Count: len(all), PerColumn: (len(all) + mostColumns - 1) / mostColumns,
		Largest: sorted[len(all)-1], Median: sorted[(len(all)-1)/2].InputBytes,
	}
	isSkewed := func(try history.Attempt) bool { return try.InputBytes > skewFactor*p.Median }
	largest := float64(max(1, p.Largest.InputBytes))
	p.Skewed, p.Percent, p.MedianY = isSkewed(p.Largest), 100*largest/max(1, total), partitionsHeight*(1-float64(p.Median)/largest)
	if p.Median > 0 {
		p.Times = largest / float64(p.Median)
	}

	groups := slices.Collect(slices.Chunk(all, p.PerColumn))
	pitch := chartWidth / float64(len(groups))
	width := min(pitch*0.8, widestColumn)
	for i, group := range groups {
		try := slices.MaxFunc(group, bySize)
		height := max(1, partitionsHeight*float64(try.InputBytes)/largest)
		shape := newBox(float64(i)*pitch+(pitch-width)/2, partitionsHeight-height, width, height)
		p.Columns = append(p.Columns, column{try, shape, isSkewed(try), pitch >= 25})
	}
	return p
}

// Middle returns where the column's label goes.
func (c column) Middle() float64 { return c.X + c.Width/2 }
