package coordinator

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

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
	messages := make([]*T, len(files))
	return messages, inParallel(ctx, files, func(ctx context.Context, i int, file store.Object) (err error) {
		if messages[i], err = protocol.Get[T](ctx, s, file.Location, ""); protocol.IsAbsent(err) {
			return nil
		}
		return err
	})
}

// listWritten lists the files in a folder, less those that are still being written.
func (s *supervisor) listWritten(ctx context.Context, dir store.Location) ([]store.Object, error) {
	files, err := s.Store.List(ctx, dir, "")
	return slices.DeleteFunc(files, func(file store.Object) bool { return strings.HasPrefix(file.Location.Name(), ".") }), err
}

// recover rebuilds the ledger from what earlier coordinators of the plan left.
func (s *supervisor) recover(ctx context.Context) error {
	entries, err := s.readJournal(ctx)
	if err != nil {
		return err
	}
	tickets, err := s.Store.List(ctx, s.output.Tickets(s.plan.ID), "")
	if err != nil {
		return err
	}
	staged := map[store.Location]bool{}
	for _, ticket := range tickets {
		staged[ticket.Location] = true
	}

	l := s.tasks
	for _, entry := range entries {
		if entry.Round != nil {
			l.addRound(*entry.Round)
		}
		for _, result := range entry.Results {
			if !slices.ContainsFunc(result.Parts, func(part store.Staged) bool { return !staged[part.Ticket] }) {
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

// readJournal first moves into the journal the results that no coordinator has seen.
func (s *supervisor) readJournal(ctx context.Context) ([]*journalEntry, error) {
	files, err := s.listWritten(ctx, s.plan.Work.Journal())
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

// emptyInbox returns the results in the inbox, now safe in the journal, and the progress reports that are new.
func (s *supervisor) emptyInbox(ctx context.Context) (results, progress []*protocol.Report, err error) {
	files, err := s.listWritten(ctx, s.plan.Work.Inbox())
	if err != nil {
		return nil, nil, err
	}
	known := s.inboxVersions
	s.inboxVersions = make(map[store.Location]string, len(files))
	files = slices.DeleteFunc(files, func(file store.Object) bool {
		s.inboxVersions[file.Location] = file.Version
		version, ok := known[file.Location]
		return ok && version == file.Version
	})
	reports, err := readAll[protocol.Report](ctx, s.Store, files)
	if err != nil {
		return nil, nil, err
	}

	var finished []store.Object
	for _, report := range reports {
		switch {
		case report == nil:
		case report.State == protocol.Running:
			progress = append(progress, report)
		default:
			results = append(results, report)
			for _, file := range []store.Location{s.plan.Work.Result(report.Attempt), s.plan.Work.Progress(report.Attempt)} {
				if _, listed := s.inboxVersions[file]; listed {
					finished = append(finished, store.Object{Location: file})
				}
			}
		}
	}
	if len(results) == 0 {
		return nil, progress, nil
	}
	if err := s.writeJournal(ctx, journalEntry{Results: results}); err != nil {
		return nil, nil, err
	}
	return results, progress, s.Store.Delete(ctx, finished...)
}
