package coordinator

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/kubereduce/kubereduce/internal/conf"
	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/protocol"
)

// silentReports is how many progress reports an attempt may miss before it counts as stalled.
const silentReports = 10

// stragglers returns the tasks that a second attempt would likely finish sooner.
func (s *supervisor) stragglers(p *phase) []int {
	if !s.options.backups[p.name] {
		return nil
	}
	room := max(1, s.job.Parallelism/2)
	var tasks []int
	for a := range s.tasks.running {
		if a.Backup {
			room--
		}
		if t := s.tasks.task(a.Task); a.Task.Phase == p.name && !t.backedUp && len(t.open) == 1 && s.isStraggler(a, p) {
			tasks = append(tasks, a.Task.Number)
		}
	}
	slices.Sort(tasks)
	tasks = tasks[:max(0, min(len(tasks), room))]
	for _, number := range tasks {
		s.Log.Info(fmt.Sprintf("%s is slow; starting a backup attempt", protocol.TaskID{Phase: p.name, Number: number}))
	}
	return tasks
}

func (s *supervisor) isStraggler(a *attempt, p *phase) bool {
	beat, elapsed := s.assignment.ReportEvery, time.Since(a.Started)
	if time.Since(a.heard) > silentReports*beat {
		return true
	}
	if len(p.recent) == 0 || elapsed < 2*beat {
		return false
	}
	normal := p.normalTime(a.InputBytes)
	if elapsed < normal+max(normal/10, 2*beat) {
		return false
	}
	if a.progress == nil || a.progress.Done == 0 || time.Since(a.moved) > max(normal/2, 2*beat) {
		return true
	}
	left := float64(elapsed) * float64(a.progress.Total-a.progress.Done) / float64(a.progress.Done)
	return time.Duration(left) > normal
}

// normalTime returns how long the phase's median task would take over so many
// bytes. A task that is merely large gains nothing from a backup.
func (p *phase) normalTime(bytes int64) time.Duration {
	median := slices.SortedFunc(slices.Values(p.recent), func(a, b *protocol.Report) int { return cmp.Compare(a.Elapsed, b.Elapsed) })[len(p.recent)/2]
	// Below this size a task's time is mostly that of starting it.
	const smallTask = 1 << 20
	return time.Duration(float64(median.Elapsed) * max(1, float64(bytes)/float64(max(median.Total, smallTask))))
}

// failSilentAttempts times out those too stalled to time themselves out.
func (s *supervisor) failSilentAttempts() {
	if s.options.Timeout == 0 {
		return
	}
	for a := range s.tasks.running {
		if silence := time.Since(a.heard); silence > s.options.Timeout+silentReports*s.assignment.ReportEvery {
			s.tasks.disown(a)
			s.tasks.fail(a, protocol.Failure{
				Kind:    failure.Ordinary,
				Message: fmt.Sprintf("timed out: nothing was heard from it for %s (see -D %s)", silence.Round(time.Second), conf.TaskTimeout),
			}, time.Now())
		}
	}
}
