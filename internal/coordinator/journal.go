package coordinator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/kubereduce/kubereduce/internal/parallel"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/store"
)

// journalEntry is a round about to start, or results about to leave the inbox.
// Emptying the inbox keeps the cost of a poll from growing with the finished tasks.
type journalEntry struct {
	Time    time.Time          `json:"time"`
	Round   *protocol.Round    `json:"round,omitempty"`
	Results []*protocol.Report `json:"results,omitempty"`
}

func (s *supervisor) writeJournal(ctx context.Context, entry journalEntry) error {
	s.journalLength++
	entry.Time = time.Now()
	_, err := protocol.Put(ctx, s.Store, s.plan.Work.Journal().Join(fmt.Sprintf("%09d-%s", s.journalLength, s.owner.id)), entry)
	return err
}

// readAll reads the messages in files. One that is gone or damaged is nil, and its task simply runs again.
func readAll[T any](ctx context.Context, s store.Store, files []store.Object) ([]*T, error) {
	return parallel.Map(ctx, parallel.Requests, files, func(ctx context.Context, file store.Object) (*T, error) {
		message, err := protocol.Get[T](ctx, s, file.Location, "")
		if protocol.IsAbsent(err) {
			err = nil
		}
		return message, err
	})
}

// recover rebuilds the ledger from what earlier coordinators of the plan left.
func (s *supervisor) recover(ctx context.Context) error {
	entries, err := s.readJournal(ctx)
	if err != nil {
		return err
	}
	intact, err := s.intactParts(ctx, entries)
	if err != nil {
		return err
	}

	l := s.tasks
	for _, entry := range entries {
		if entry.Round != nil {
			l.addRound(*entry.Round)
		}
		for _, result := range entry.Results {
			if !slices.ContainsFunc(result.Parts, func(part store.Staged) bool { return !intact[part.Ticket] }) {
				l.takeResult(result, entry.Time)
			} else if a := l.find(result.Round, result.Task.Number); a != nil {
				l.seenResults[result.Attempt] = true
				l.hear(a, result, entry.Time)
				l.close(a, protocol.Killed, entry.Time)
			}
		}
	}
	s.forgetOtherRuns()
	if l.maps.done > 0 {
		s.Log.Info(fmt.Sprintf("Keeping %d of %d map tasks and %d of %d reduce tasks", l.maps.done, s.plan.Maps, l.reduces.done, s.plan.Reducers))
	}
	return nil
}

// intactParts returns the tickets of the parts that are staged, or provably published.
func (s *supervisor) intactParts(ctx context.Context, entries []*journalEntry) (map[store.Location]bool, error) {
	tickets, err := s.Store.List(ctx, s.output.Tickets(s.plan.ID), "")
	intact := map[store.Location]bool{}
	for _, ticket := range tickets {
		intact[ticket.Location] = true
	}
	if err != nil || len(s.publications) == 0 {
		return intact, err
	}
	var gone []store.Staged
	for _, entry := range entries {
		for _, result := range entry.Results {
			gone = append(gone, result.Parts...)
		}
	}
	gone = slices.DeleteFunc(gone, func(part store.Staged) bool { return intact[part.Ticket] })
	var mutex sync.Mutex
	return intact, parallel.Each(ctx, parallel.Requests, gone, func(ctx context.Context, part store.Staged) error {
		// With its ticket gone, publishing a part only checks that it is the one in place.
		err := s.Store.Publish(ctx, part)
		if errors.Is(err, store.ErrRevoked) {
			return nil
		}
		mutex.Lock()
		defer mutex.Unlock()
		intact[part.Ticket] = true
		return err
	})
}

// readJournal first moves into the journal the results that no coordinator has seen.
func (s *supervisor) readJournal(ctx context.Context) ([]*journalEntry, error) {
	files, err := s.Store.List(ctx, s.plan.Work.Journal(), "")
	if err != nil {
		return nil, err
	}
	s.journalLength = len(files)
	entries, err := readAll[journalEntry](ctx, s.Store, files)
	if err != nil {
		return nil, err
	}
	results, _, err := s.emptyInbox(ctx)
	entries = append(entries, &journalEntry{Time: time.Now(), Results: results})
	return slices.DeleteFunc(entries, func(entry *journalEntry) bool { return entry == nil }), err
}

// forgetOtherRuns drops the rounds that cannot be adopted, and gives every task its attempts afresh.
func (s *supervisor) forgetOtherRuns() {
	l := s.tasks
	for id, r := range l.rounds {
		if r.Run != s.job.Run {
			for _, a := range r.attempts {
				l.close(a, protocol.Killed, time.Now())
			}
			delete(l.rounds, id)
		}
	}
	l.spent = slices.DeleteFunc(l.spent, func(r *round) bool { return r.Run != s.job.Run })
	l.unwanted, l.failures = nil, nil
	for _, p := range []*phase{&l.maps, &l.reduces} {
		for i := range p.tasks {
			p.tasks[i].failures = 0
		}
	}
}

// letter is a report in the inbox, as it was last read.
type letter struct {
	version string
	report  *protocol.Report
}

// emptyInbox returns the results in the inbox, now safe in the journal, and the progress reports that are new.
func (s *supervisor) emptyInbox(ctx context.Context) (results, progress []*protocol.Report, err error) {
	files, err := s.Store.List(ctx, s.plan.Work.Inbox(), "")
	if err != nil {
		return nil, nil, err
	}
	known := s.inbox
	s.inbox = make(map[store.Location]letter, len(files))
	files = slices.DeleteFunc(files, func(file store.Object) bool {
		last, ok := known[file.Location]
		s.inbox[file.Location] = last
		return ok && last.version == file.Version
	})
	reports, err := readAll[protocol.Report](ctx, s.Store, files)
	if err != nil {
		return nil, nil, err
	}
	for i, report := range reports {
		switch s.inbox[files[i].Location] = (letter{files[i].Version, report}); {
		case report == nil:
		case report.State == protocol.Running:
			progress = append(progress, report)
		default:
			thinSamples(report, s.plan.Maps)
			results = append(results, report)
		}
	}
	if len(results) == 0 {
		return nil, progress, nil
	}
	if err := s.writeJournal(ctx, journalEntry{Results: results}); err != nil {
		return nil, nil, err
	}
	return results, progress, s.Store.Delete(ctx, s.spentLetters()...)
}

// spentLetters returns the results in the inbox, and the progress of attempts that are over.
func (s *supervisor) spentLetters() (files []store.Object) {
	for file, l := range s.inbox {
		if l.report == nil {
			continue
		}
		a := s.tasks.find(l.report.Round, l.report.Task.Number)
		if s.inbox[s.plan.Work.Result(l.report.Attempt)].report != nil || a == nil || a.State != protocol.Running {
			files = append(files, store.Object{Location: file})
		}
	}
	return files
}
