package coordinator

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/runner"
)

// takePending returns, in order, the tasks that have neither a result nor an open attempt.
func (p *phase) takePending() []int {
	tasks := slices.DeleteFunc(slices.Sorted(maps.Keys(p.pending)), func(number int) bool {
		return p.tasks[number].result != nil || len(p.tasks[number].open) > 0
	})
	p.pending = map[int]bool{}
	return tasks
}

// startRounds starts a round for each number of earlier tries among the tasks.
func (s *supervisor) startRounds(ctx context.Context, p *phase, tasks []int, backup bool) error {
	byTry := map[int][]int{}
	for _, number := range tasks {
		try := p.tasks[number].tries
		byTry[try] = append(byTry[try], number)
	}
	for _, try := range slices.Sorted(maps.Keys(byTry)) {
		r := protocol.Round{
			ID: fmt.Sprintf("%s-%d-%.6s", p.name, len(s.tasks.rounds), protocol.NewID()), Run: s.job.Run,
			Phase: p.name, Tasks: byTry[try], Try: try, Backup: backup,
		}
		if err := s.startRound(ctx, r); err != nil {
			return err
		}
	}
	return nil
}

func (s *supervisor) startRound(ctx context.Context, r protocol.Round) error {
	if r.Phase == protocol.Reduce {
		// Storing it for every round also replaces one that was lost.
		r.Choice = s.tasks.choiceDigest
		if _, err := protocol.Put(ctx, s.Store, s.plan.Work.Choice(r.Choice), s.tasks.choice); err != nil {
			return err
		}
	}
	if err := s.writeJournal(ctx, journalEntry{Round: &r}); err != nil {
		return err
	}
	parallelism := max(1, s.job.Parallelism-len(s.tasks.running))
	if r.Backup {
		parallelism = len(r.Tasks)
	}
	s.tasks.addRound(r)
	s.live[r.ID] = true
	return s.Runner.Start(ctx, s.describe(r, parallelism))
}

func (s *supervisor) describe(r protocol.Round, parallelism int) runner.Round {
	assignment := s.assignment
	assignment.Round = r
	return runner.Round{Assignment: assignment, Parallelism: min(parallelism, len(r.Tasks))}
}

// adopt takes on the rounds that a predecessor left running.
func (s *supervisor) adopt(ctx context.Context) error {
	for _, r := range s.tasks.rounds {
		if r.open > 0 || r.cutShort {
			s.live[r.ID] = true
			if err := s.Runner.Adopt(ctx, s.describe(r.Round, s.job.Parallelism)); err != nil {
				return err
			}
		}
	}
	return nil
}

// settleRounds tells the runner of the attempts and rounds that are no longer needed.
func (s *supervisor) settleRounds(ctx context.Context) (err error) {
	l := s.tasks
	for _, a := range l.unwanted {
		if a.round.open > 0 {
			err = errors.Join(err, s.Runner.Kill(ctx, a.round.ID, a.Task.Number))
		}
	}
	for _, r := range l.spent {
		switch {
		case !s.live[r.ID]:
		case r.cutShort:
			err = errors.Join(err, s.Runner.Stop(ctx, r.ID))
		default:
			err = errors.Join(err, s.Runner.Release(ctx, r.ID))
		}
		delete(s.live, r.ID)
	}
	l.unwanted, l.spent = nil, nil
	return err
}

func (s *supervisor) stopAll(ctx context.Context) {
	ctx, cancel := closingContext(ctx)
	defer cancel()
	for _, a := range s.tasks.attempts {
		s.tasks.dismiss(a, time.Now())
	}
	if err := s.settleRounds(ctx); err != nil {
		s.Log.Warn(fmt.Sprintf("Could not stop the remaining tasks: %v", err))
	}
}
