package task

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/kubereduce/kubereduce/internal/conf"
	"github.com/kubereduce/kubereduce/internal/counters"
	"github.com/kubereduce/kubereduce/internal/protocol"
)

const maxStatus = 512

// Task is what a Program knows of the attempt that it runs in.
type Task struct {
	// Context ends when the attempt is to stop.
	Context    context.Context
	ID         protocol.TaskID
	Assignment protocol.Assignment
	Plan       *protocol.Plan
	Conf       conf.Conf
	Options    Options
	// Dir is a private folder with the shipped files, and Scratch one for anything else.
	Dir, Scratch string
	// Log is kept, within a cap, after the task is gone. It is safe for concurrent use.
	Log io.Writer

	fail     context.CancelCauseFunc
	folder   folder
	cleanUps []func()
	activity atomic.Int64

	mutex    sync.Mutex
	counters map[counters.Name]*int64
	status   string
	warning  string
}

// Partitions returns how many partitions map output has. A sorted job has one, which is cut later.
func (t *Task) Partitions() int {
	if t.Plan.Sorted {
		return 1
	}
	return t.Plan.Reducers
}

// Fail ends the attempt with err, unless it has failed already. Input then runs dry.
func (t *Task) Fail(err error) {
	if err != nil {
		t.fail(err)
	}
}

// Defer runs cleanUp when the attempt's work is over.
func (t *Task) Defer(cleanUp func()) { t.cleanUps = append(t.cleanUps, cleanUp) }

// Touch shows that the attempt is at work although no counter moves.
func (t *Task) Touch() { t.activity.Add(1) }

// SetStatus sets the text that is shown with the task's progress.
func (t *Task) SetStatus(status string) {
	t.Touch()
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.status = strings.ToValidUTF8(status[:min(len(status), maxStatus)], "\uFFFD")
}

// Warn logs something that the run's own log should show too. That gets the last.
func (t *Task) Warn(text string) {
	fmt.Fprintf(t.Log, "[%s]\n", text)
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.warning = text
}

// Counter returns one of the framework's counters. One goroutine at a time may raise it.
func (t *Task) Counter(name counters.Name) *int64 {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	value, _ := t.counter(name)
	return value
}

func (t *Task) counter(name counters.Name) (value *int64, isNew bool) {
	if value, ok := t.counters[name]; ok {
		return value, false
	}
	if t.counters == nil {
		t.counters = map[counters.Name]*int64{}
	}
	// A cache line to itself, since neighbours may be raised on other cores.
	t.counters[name] = &new([8]int64)[0]
	return t.counters[name], true
}

// UserCounter returns one of the job's own counters. Past the limits it fails the attempt.
func (t *Task) UserCounter(group, counter string) *int64 {
	name, err := counters.UserName(group, counter)
	if err != nil || t.Context.Err() != nil {
		t.Fail(err)
		return new(int64)
	}
	t.mutex.Lock()
	value, isNew := t.counter(name)
	t.mutex.Unlock()
	if isNew {
		values, _, _ := t.snapshot()
		t.Fail(t.Options.Limits.Check(values))
	}
	return value
}

func (t *Task) snapshot() (values counters.Set, status, warning string) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	values = counters.Set{}
	for name, value := range t.counters {
		values.Add(name, peek(value))
	}
	return values, t.status, t.warning
}

// peek reads a counter that another goroutine may be raising. A stale value
// only delays a progress report, and it spares every record an atomic add.
//
//go:norace
//go:noinline
func peek(value *int64) int64 { return *value }
