package web

import (
	"math"
	"slices"
	"time"

	"github.com/kubereduce/kubereduce/internal/history"
	"github.com/kubereduce/kubereduce/internal/protocol"
)

// Charts are drawn this wide, and scaled to the page.
const chartWidth = 1000

const (
	laneHeight    = 22
	tallestChart  = 330
	axisHeight    = 24
	labelledWidth = 70
	// Beyond this many bars, those that succeeded are too small to point at, and get no link.
	linkedBars = 2000
)

// box is a rectangle in a chart.
type box struct{ X, Y, Width, Height float64 }

func newBox(x, y, width, height float64) box {
	round := func(v float64) float64 { return math.Round(v*100) / 100 }
	return box{round(x), round(y), round(width), round(height)}
}

// timeline shows attempts in lanes, as many as ever ran at once.
type timeline struct {
	Bars          []bar
	Ticks         []tick
	Floor, Height float64
}

type bar struct {
	history.Attempt
	box
	Linked, Labelled bool
}

type tick struct {
	X     float64
	Label string
}

func timelineOf(run history.Run, tries []history.Attempt) timeline {
	tries = slices.SortedStableFunc(slices.Values(tries), func(a, b history.Attempt) int { return a.Started.Compare(b.Started) })
	lanes, laneCount := assignLanes(tries)
	span := max(run.Took(), time.Millisecond)
	scale := chartWidth / float64(span)
	pitch := min(laneHeight, tallestChart/float64(max(1, laneCount)))

	t := timeline{Floor: math.Ceil(pitch * float64(laneCount))}
	t.Height = t.Floor + axisHeight
	var troubled []bar
	for i, try := range tries {
		x, y := float64(try.Started.Sub(run.Started))*scale, float64(lanes[i])*pitch
		width := float64(try.Took) * scale
		b := bar{Attempt: try, Linked: len(tries) <= linkedBars, Labelled: width > labelledWidth && pitch == laneHeight}
		if try.State == protocol.Succeeded {
			b.box = newBox(x, y, max(width-1, 1), pitch*0.86)
			t.Bars = append(t.Bars, b)
		} else {
			b.box, b.Linked = newBox(x, y, max(width-1, 3), max(pitch*0.86, 3)), true
			troubled = append(troubled, b)
		}
	}
	t.Bars = append(t.Bars, troubled...) // drawn last, so that nothing covers them

	step := tickStep(span)
	for i := range span/step + 1 {
		t.Ticks = append(t.Ticks, tick{math.Round(float64(i*step) * scale), history.Duration(i * step)})
	}
	return t
}

// assignLanes gives each attempt, in order of starting, the first lane that is free.
func assignLanes(tries []history.Attempt) (lanes []int, count int) {
	var busyUntil []time.Time
	for _, try := range tries {
		lane := slices.IndexFunc(busyUntil, func(end time.Time) bool { return !end.After(try.Started) })
		if lane < 0 {
			lane, busyUntil = len(busyUntil), append(busyUntil, time.Time{})
		}
		busyUntil[lane], lanes = try.Ended, append(lanes, lane)
	}
	return lanes, len(busyUntil)
}

// tickStep returns a round interval that cuts span into ten pieces at most.
func tickStep(span time.Duration) time.Duration {
	units := []time.Duration{time.Millisecond, 100 * time.Millisecond, time.Second, time.Minute, time.Hour}
	for i, unit := range units {
		for _, n := range []time.Duration{1, 2, 5, 10, 20, 30} {
			if step := n * unit; step >= span/10 && (i+1 == len(units) || step < units[i+1]) {
				return step
			}
		}
	}
	return (span / 5).Round(24 * time.Hour)
}
