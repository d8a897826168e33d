package console

import (
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/kubereduce/kubereduce/internal/coordinator"
)

const barSteps = 1000

// progressBars draws a bar for each phase, below the log.
type progressBars struct {
	console       *Console
	terminal      io.Writer
	container     *mpb.Progress
	maps, reduces *phaseBar
}

func (b *progressBars) show(p coordinator.Progress) {
	if b.container == nil {
		b.container = mpb.New(mpb.WithOutput(b.terminal), mpb.WithWidth(30))
		b.console.out = b.container
		if b.maps = b.addBar("map"); p.Reduce.Tasks > 0 {
			b.reduces = b.addBar("reduce")
		}
	}
	b.maps.show(p.Map, p.Status)
	if b.reduces != nil && p.Map.Fraction == 1 {
		b.reduces.show(p.Reduce, p.Status)
	}
}

func (b *progressBars) end() {
	if b.container == nil {
		return
	}
	for _, bar := range []*phaseBar{b.maps, b.reduces} {
		if bar != nil {
			bar.Abort(false)
		}
	}
	b.container.Wait()
	b.container, b.console.out = nil, b.terminal
}

type phaseBar struct {
	*mpb.Bar
	began    time.Time
	finished bool
	// note is read by the goroutine that draws.
	note atomic.Value
}

func (b *progressBars) addBar(name string) *phaseBar {
	bar := &phaseBar{}
	bar.note.Store("")
	// With no total at first, a full bar can go back when a map has to run again.
	bar.Bar = b.container.AddBar(0,
		mpb.PrependDecorators(decor.Name(fmt.Sprintf("%-7s", name)), decor.Percentage(decor.WC{W: 5})),
		mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return bar.note.Load().(string) })))
	bar.SetTotal(barSteps, false)
	return bar
}

func (b *phaseBar) show(p coordinator.PhaseProgress, status string) {
	if b.began.IsZero() {
		b.began = time.Now()
	}
	wasFinished := b.finished
	if b.finished = p.Fraction == 1; wasFinished && b.finished || p.Fraction == 0 {
		return
	}
	elapsed := time.Since(b.began)
	note := humanize.IBytes(uint64(p.Fraction*float64(p.Bytes)/max(elapsed.Seconds(), 0.001))) + "/s"
	if !b.finished {
		left := time.Duration(float64(elapsed) * (1 - p.Fraction) / p.Fraction)
		note += fmt.Sprintf(", %s left  %.24s", left.Round(time.Second), CleanLine(status))
	}
	b.note.Store(note)
	b.SetCurrent(int64(p.Fraction * barSteps))
}
