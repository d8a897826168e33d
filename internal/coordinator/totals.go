package coordinator

import (
	"slices"

	"github.com/kubereduce/kubereduce/internal/counters"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/store"
)

// results returns the report of the chosen attempt of every task that has one.
func (l *ledger) results() []*protocol.Report {
	var results []*protocol.Report
	for _, p := range []*phase{&l.maps, &l.reduces} {
		for i := range p.tasks {
			if result := p.tasks[i].result; result != nil {
				results = append(results, result)
			}
		}
	}
	return results
}

func (l *ledger) parts() []store.Staged {
	var parts []store.Staged
	for _, result := range l.results() {
		parts = append(parts, result.Parts...)
	}
	return parts
}

// attemptCounters count a phase's attempts in all, and by how they ended.
var attemptCounters = map[protocol.Phase]map[protocol.State]counters.Name{
	protocol.Map:    {protocol.Running: counters.LaunchedMaps, protocol.Failed: counters.FailedMaps, protocol.Killed: counters.KilledMaps},
	protocol.Reduce: {protocol.Running: counters.LaunchedReduces, protocol.Failed: counters.FailedReduces, protocol.Killed: counters.KilledReduces},
}

// counters merges those of the chosen attempts, and of no others.
func (l *ledger) counters() counters.Set {
	totals := counters.Set{}
	// These are listed even if there was no input.
	totals.Add(counters.MapInputRecords, 0)
	totals.Add(counters.MapOutputRecords, 0)
	for _, result := range l.results() {
		totals.Merge(result.Counters)
	}
	for _, a := range l.history() {
		names := attemptCounters[a.Task.Phase]
		totals.Add(names[protocol.Running], 1)
		if a.State == protocol.Failed || a.State == protocol.Killed {
			totals.Add(names[a.State], 1)
		}
	}
	return totals
}

// liveCounters adds what the first open attempt of each task has counted so far.
func (l *ledger) liveCounters() counters.Set {
	totals := l.counters()
	for a := range l.running {
		if a.progress != nil && l.task(a.Task).open[0] == a {
			totals.Merge(a.progress.Counters)
		}
	}
	return totals
}

// history returns the attempts that have started or failed to, in order of starting.
func (l *ledger) history() []protocol.Attempt {
	var history []protocol.Attempt
	for _, a := range l.attempts {
		record := a.Attempt
		if record.Started.IsZero() && record.Failure != nil {
			record.Started = record.Ended
		}
		if !record.Started.IsZero() {
			history = append(history, record)
		}
	}
	slices.SortStableFunc(history, func(a, b protocol.Attempt) int { return a.Started.Compare(b.Started) })
	return history
}

func (l *ledger) progress() Progress {
	partial := map[protocol.TaskID]float64{}
	for a := range l.running {
		if a.progress != nil && a.progress.Total > 0 {
			// Only a result completes a task.
			partial[a.Task] = max(partial[a.Task], min(0.99, float64(a.progress.Done)/float64(a.progress.Total)))
		}
	}
	measure := func(p *phase, bytes int64) PhaseProgress {
		if len(p.tasks) == 0 {
			return PhaseProgress{}
		}
		done := float64(p.done)
		for id, fraction := range partial {
			if id.Phase == p.name {
				done += fraction
			}
		}
		return PhaseProgress{Tasks: len(p.tasks), Fraction: done / float64(len(p.tasks)), Bytes: bytes}
	}
	progress := Progress{Map: measure(&l.maps, l.plan.InputBytes), Reduce: measure(&l.reduces, l.shuffleBytes), Status: l.status}
	if l.maps.complete() {
		progress.Map.Fraction = 1
	}
	return progress
}
