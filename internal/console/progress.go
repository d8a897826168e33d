package console

import (
	"fmt"
	"time"

	"github.com/kubereduce/kubereduce/internal/coordinator"
)

const progressEvery = 3 * time.Second

type progressView interface {
	show(coordinator.Progress)
	end()
}

// Progress shows how far a run has come. It may be called often.
func (c *Console) Progress(p coordinator.Progress) { c.progress.show(p) }

// EndProgress shows the last progress for good.
func (c *Console) EndProgress() { c.progress.end() }

// progressLines logs a line when it has changed, every few seconds at most.
type progressLines struct {
	console       *Console
	latest, shown string
	shownAt       time.Time
}

func (l *progressLines) show(p coordinator.Progress) {
	l.latest = fmt.Sprintf(" map %d%% reduce %d%%", int(100*p.Map.Fraction), int(100*p.Reduce.Fraction))
	if p.Status != "" {
		l.latest += " (" + p.Status + ")"
	}
	if time.Since(l.shownAt) >= progressEvery {
		l.end()
	}
}

func (l *progressLines) end() {
	if l.latest != l.shown {
		l.shown, l.shownAt = l.latest, time.Now()
		l.console.Info(l.latest)
	}
}
