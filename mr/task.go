package mr

import (
	"context"
	"fmt"
	"strings"

	"github.com/kubereduce/kubereduce/internal/task"
)

// Task is the map or reduce task that a function of a job runs in.
type Task struct {
	task     *task.Task
	counters map[[2]string]Counter
}

// Context ends when the task is to stop.
func (t *Task) Context() context.Context { return t.task.Context }

// Number returns the task's number among the maps or the reducers.
func (t *Task) Number() int { return t.task.ID.Number }

// Counter returns a counter, which is then listed even if it stays at zero.
// It is fastest to get it once, outside the loop over records.
func (t *Task) Counter(group, name string) Counter {
	counter, ok := t.counters[[2]string{group, name}]
	if !ok {
		counter = Counter{t.task.UserCounter(group, name)}
		t.counters[[2]string{group, name}] = counter
	}
	return counter
}

// SetStatus sets the text shown with the task's progress. It also restarts the task's timeout.
func (t *Task) SetStatus(status string) { t.task.SetStatus(status) }

// Logf adds a line to the task's log.
func (t *Task) Logf(format string, args ...any) {
	fmt.Fprintln(t.task.Log, strings.TrimSuffix(fmt.Sprintf(format, args...), "\n"))
}

// Counter is a number that is summed over all tasks.
type Counter struct{ value *int64 }

// Add raises the counter by n.
func (c Counter) Add(n int64) { *c.value += n }
