package coordinator

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kubereduce/kubereduce/internal/counters"
	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/shuffle"
)

// maxInterruptions is how often a task may be evicted at no cost to its attempts.
const maxInterruptions = 20

// ledger knows every task and attempt of a run. It does no I/O, so a successor
// rebuilds it by playing the journal through the same methods.
type ledger struct {
	plan        *protocol.Plan
	maxAttempts map[protocol.Phase]int

	maps, reduces phase
	rounds        map[string]*round
	attempts      []*attempt
	running       map[*attempt]bool
	seenResults   map[string]bool

	// choice is set while every map has a result.
	choice       *protocol.Choice
	choiceDigest string
	shuffleBytes int64

	// What the supervisor has yet to act on: rounds with no open attempt,
	// attempts that are no longer wanted, and failures.
	spent    []*round
	unwanted []*attempt
	failures []*taskError
	status   string
}

type phase struct {
	name  protocol.Phase
	tasks []taskState
	done  int
	// pending holds the tasks that may need another attempt.
	pending map[int]bool
	// recent holds the latest results, by which a straggler is known.
	recent []*protocol.Report
}

type taskState struct {
	result *protocol.Report
	open   []*attempt

	tries, failures, interruptions int
	backedUp                       bool
}

type round struct {
	protocol.Round
	attempts map[int]*attempt
	open     int
	// cutShort says that an attempt was closed while its process may still run.
	cutShort bool
}

// attempt is open while its State is Running. It has started once Started is set.
type attempt struct {
	protocol.Attempt
	round *round
	// progress is its latest report, which came at heard. Its input last moved at moved.
	progress     *protocol.Report
	heard, moved time.Time
}

// taskError is the failure of an attempt. If final, it is the run's too.
type taskError struct {
	task     protocol.TaskID
	cause    protocol.Failure
	attempts int
	final    bool
}

func (e *taskError) Error() string {
	if e.final && e.attempts > 1 {
		return fmt.Sprintf("%s failed %d times, the last: %s", e.task, e.attempts, e.cause.Message)
	}
	return fmt.Sprintf("%s failed: %s", e.task, e.cause.Message)
}

func failedTask(err error) *protocol.TaskID {
	if failed, ok := errors.AsType[*taskError](err); ok {
		return &failed.task
	}
	return nil
}

func newLedger(plan *protocol.Plan, maxAttempts map[protocol.Phase]int) *ledger {
	newPhase := func(name protocol.Phase, size int) phase {
		p := phase{name: name, tasks: make([]taskState, size), pending: map[int]bool{}}
		for task := range size {
			p.pending[task] = true
		}
		return p
	}
	l := &ledger{
		plan: plan, maxAttempts: maxAttempts, maps: newPhase(protocol.Map, plan.Maps), reduces: newPhase(protocol.Reduce, plan.Reducers),
		rounds: map[string]*round{}, running: map[*attempt]bool{}, seenResults: map[string]bool{},
	}
	l.choose()
	return l
}

func (p *phase) complete() bool { return p.done == len(p.tasks) }

// current returns the phase that is being worked on, or nil once the run is complete.
func (l *ledger) current() *phase {
	for _, p := range []*phase{&l.maps, &l.reduces} {
		if !p.complete() {
			return p
		}
	}
	return nil
}

func (l *ledger) phase(name protocol.Phase) *phase {
	if name == protocol.Map {
		return &l.maps
	}
	return &l.reduces
}

func (l *ledger) task(id protocol.TaskID) *taskState { return &l.phase(id.Phase).tasks[id.Number] }

// find returns the attempt at a task in a round, or nil.
func (l *ledger) find(roundID string, task int) *attempt {
	if r := l.rounds[roundID]; r != nil {
		return r.attempts[task]
	}
	return nil
}

func (l *ledger) addRound(description protocol.Round) {
	r := &round{Round: description, attempts: map[int]*attempt{}, open: len(description.Tasks)}
	l.rounds[r.ID] = r
	for _, number := range r.Tasks {
		id := protocol.TaskID{Phase: r.Phase, Number: number}
		a := &attempt{Attempt: protocol.Attempt{Task: id, Try: r.Try, Backup: r.Backup, State: protocol.Running}, round: r}
		r.attempts[number], l.attempts = a, append(l.attempts, a)
		t := l.task(id)
		t.open, t.tries, t.backedUp = append(t.open, a), max(t.tries, r.Try+1), r.Backup
		delete(l.phase(r.Phase).pending, number)
	}
}

func (l *ledger) start(a *attempt, at time.Time) {
	if a.State == protocol.Running && a.Started.IsZero() {
		a.Started, a.heard, a.moved, l.running[a] = at, at, at, true
	}
}

func (l *ledger) hear(a *attempt, report *protocol.Report, now time.Time) {
	l.start(a, now.Add(-report.Elapsed))
	if a.progress == nil || a.progress.Done != report.Done {
		a.moved = now
	}
	if report.Status != a.Status && report.Status != "" {
		l.status = fmt.Sprintf("%s: %s", a.Task, report.Status)
	}
	a.progress, a.heard = report, now
	a.Host, a.InputBytes, a.Status = report.Host, report.Total, report.Status
}

func (l *ledger) close(a *attempt, state protocol.State, now time.Time) {
	if a.State != protocol.Running {
		return
	}
	a.State, a.Ended, a.progress = state, now, nil
	delete(l.running, a)
	t := l.task(a.Task)
	t.open = slices.DeleteFunc(t.open, func(other *attempt) bool { return other == a })
	l.phase(a.Task.Phase).pending[a.Task.Number] = true
	if a.round.open--; a.round.open == 0 {
		l.spent = append(l.spent, a.round)
	}
}

// disown has the runner end an attempt's process.
func (l *ledger) disown(a *attempt) { a.round.cutShort, l.unwanted = true, append(l.unwanted, a) }

// dismiss closes an attempt whose process may still be running.
func (l *ledger) dismiss(a *attempt, now time.Time) {
	if a.State == protocol.Running {
		l.disown(a)
		l.close(a, protocol.Killed, now)
	}
}

func (l *ledger) dismissAll(t *taskState, now time.Time) {
	for _, a := range slices.Clone(t.open) {
		l.dismiss(a, now)
	}
}

// takeResult is safe to repeat, and ignores what it cannot place.
func (l *ledger) takeResult(report *protocol.Report, now time.Time) {
	a := l.find(report.Round, report.Task.Number)
	if a == nil || l.seenResults[report.Attempt] {
		return
	}
	l.seenResults[report.Attempt] = true
	if a.State == protocol.Running {
		l.hear(a, report, now)
	}
	switch {
	// A reducer counts only under the choice of maps that it read.
	case a.Task.Phase == protocol.Reduce && a.round.Choice != l.choiceDigest || l.task(a.Task).result != nil:
		l.close(a, protocol.Killed, now)
	case report.State == protocol.Succeeded:
		l.accept(a, report, now)
	case len(report.LostMaps) > 0:
		a.Failure = report.Failure
		l.close(a, protocol.Failed, now)
		l.loseMaps(report.LostMaps, *report.Failure, now)
	case report.Failure != nil:
		l.fail(a, *report.Failure, now)
	}
}

func (l *ledger) accept(a *attempt, report *protocol.Report, now time.Time) {
	const recentResults = 31
	l.close(a, protocol.Succeeded, now)
	a.State, a.Failure = protocol.Succeeded, nil
	a.InputRecords = report.Counters.Get(counters.MapInputRecords) + report.Counters.Get(counters.ReduceInputRecords)
	a.OutputBytes = report.Counters.Get(counters.MapMaterializedBytes) + report.Counters.Get(counters.BytesWritten)

	p, t := l.phase(a.Task.Phase), l.task(a.Task)
	t.result = report
	p.done++
	p.recent = append(p.recent[max(0, len(p.recent)+1-recentResults):], report)
	l.dismissAll(t, now)
	if p == &l.maps {
		l.choose()
	}
}

// fail closes an open attempt and charges its task.
func (l *ledger) fail(a *attempt, cause protocol.Failure, now time.Time) {
	if a.State != protocol.Running {
		return
	}
	a.Failure = &cause
	if t := l.task(a.Task); cause.Kind == failure.Interrupted && t.interruptions < maxInterruptions {
		t.interruptions++
		l.close(a, protocol.Killed, now)
		l.failures = append(l.failures, &taskError{task: a.Task, cause: cause})
		return
	}
	l.close(a, protocol.Failed, now)
	l.charge(a.Task, cause)
}

func (l *ledger) charge(id protocol.TaskID, cause protocol.Failure) {
	t := l.task(id)
	t.failures++
	if cause.Kind == failure.Interrupted {
		cause.Kind = failure.Outage
	}
	hopeless := cause.Kind == failure.Permanent || cause.Kind == failure.Usage
	// While another attempt is open, the task may yet succeed.
	exhausted := t.failures >= l.maxAttempts[id.Phase] && len(t.open) == 0
	l.failures = append(l.failures, &taskError{task: id, cause: cause, attempts: t.failures, final: hopeless || exhausted})
}

// loseMaps voids every reducer too, since a map that runs again may emit other records.
func (l *ledger) loseMaps(numbers []int, cause protocol.Failure, now time.Time) {
	for _, number := range numbers {
		l.maps.void(number)
		l.charge(protocol.TaskID{Phase: protocol.Map, Number: number}, cause)
	}
	for number := range l.reduces.tasks {
		l.dismissAll(&l.reduces.tasks[number], now)
		l.reduces.void(number)
	}
	l.choice, l.choiceDigest = nil, ""
}

func (p *phase) void(number int) {
	if t := &p.tasks[number]; t.result != nil {
		t.result = nil
		p.done--
	}
	p.pending[number] = true
}

// choose fixes what the reducers read, once every map has a result.
func (l *ledger) choose() {
	if !l.maps.complete() || l.plan.Reducers == 0 {
		return
	}
	l.choice, l.shuffleBytes = &protocol.Choice{}, 0
	var samples []shuffle.Samples
	for _, t := range l.maps.tasks {
		l.choice.Maps = append(l.choice.Maps, protocol.ChosenMap{Attempt: t.result.Attempt, Output: *t.result.Output})
		l.shuffleBytes += t.result.Output.Size
		if t.result.Samples != nil {
			samples = append(samples, *t.result.Samples)
		}
	}
	l.choice.Cuts = shuffle.Cuts(samples, l.plan.Reducers)
	l.choiceDigest = protocol.DigestOf(l.choice)
}
