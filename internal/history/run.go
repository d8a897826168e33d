package history

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/kubereduce/kubereduce/internal/conf"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/store"
)

// States that a reader sees, and no record holds.
const (
	// Stale is a run that says it is running, but whose record has long been still.
	Stale protocol.State = "stale"
	// Unreadable is a run whose record is damaged, too new or out of reach.
	Unreadable protocol.State = "unreadable"
)

// A record is rewritten every 3 s, or 5 ms for each attempt in it if that is longer.
const (
	staleAfter       = 2 * time.Minute
	staleForEachTask = 20 * time.Millisecond
)

// Run is a record and where it was found.
type Run struct {
	Ref
	*protocol.Record
	// Err is why Record is nil, in a list of runs.
	Err error
}

// Status is the record's state, or else Stale or Unreadable.
func (r Run) Status() protocol.State {
	switch {
	case r.Record == nil:
		return Unreadable
	case r.State == protocol.Running && time.Since(r.Updated) > staleAfter+time.Duration(r.Maps+r.Reducers)*staleForEachTask:
		return Stale
	}
	return r.State
}

// Took returns how long the run lasted, or has lasted so far.
func (r Run) Took() time.Duration { return r.Updated.Sub(r.Started) }

// Progress returns a line such as "map 45% reduce 0%".
func (r Run) Progress() string {
	return fmt.Sprintf("map %d%% reduce %d%%", int(100*r.MapProgress), int(100*r.ReduceProgress))
}

// Note says in one line why a run is not a success. It is empty if it is one.
func (r Run) Note() string {
	switch status := r.Status(); {
	case status == Unreadable:
		return r.Err.Error()
	case status == protocol.Running:
		return r.Progress()
	case status == Stale:
		return fmt.Sprintf("no update for %s, at %s; its coordinator has probably died", Duration(time.Since(r.Updated)), r.Progress())
	case r.Failure != nil:
		return gist(r.Failure.Message)
	}
	return ""
}

// Caveat says why a run's output should not be trusted. It is empty for a success that is marked as one.
func (r Reader) Caveat(ctx context.Context, run Run) string {
	if run.Status() != protocol.Succeeded {
		return fmt.Sprintf("run %s has not succeeded (%s): %s", run.Name, run.Status(), run.Note())
	}
	// The record is written just before the marker, and a coordinator can die between the two.
	if _, err := r.Store.Stat(ctx, run.layout().Success()); errors.Is(err, store.ErrNotFound) && run.Conf.Reader().Bool(conf.MarkSuccess, true) {
		return fmt.Sprintf("run %s says that it succeeded, but %s is missing", run.Name, run.layout().Success())
	}
	return ""
}

// Attempt is a try at a task, as of the run's last update.
type Attempt struct {
	protocol.Attempt
	Took time.Duration
}

// Tries returns the run's attempts. One that had not ended lasts until the record's last update, and shares its fate.
func (r Run) Tries() []Attempt {
	tries := make([]Attempt, len(r.Attempts))
	for i, a := range r.Attempts {
		if a.Ended.IsZero() {
			a.Ended = r.Updated
		}
		if a.State == protocol.Running && r.State != protocol.Running {
			a.State = protocol.Killed
		} else if a.State == protocol.Running {
			a.State = r.Status()
		}
		tries[i] = Attempt{a, max(0, a.Ended.Sub(a.Started))}
	}
	return tries
}

// Cause returns the attempt's failure in one line, if it has one.
func (a Attempt) Cause() string {
	if a.Failure == nil {
		return ""
	}
	return gist(a.Failure.Message)
}

// gist is a message's first line and, if that leads in to a script's stderr, its last.
func gist(message string) string {
	const longest = 250
	line, rest, _ := strings.Cut(strings.TrimSpace(message), "\n")
	if strings.HasSuffix(line, ":") {
		line += " " + rest[strings.LastIndexByte(rest, '\n')+1:]
	}
	if short := fmt.Sprintf("%.*s", longest, line); short != line {
		return short + "..."
	}
	return line
}

// Duration writes d with no more digits than a person wants.
func Duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return d.Round(time.Millisecond).String()
	case d < time.Minute:
		return d.Round(time.Second / 10).String()
	}
	return d.Round(time.Second).String()
}
