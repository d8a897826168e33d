package protocol

import (
	"fmt"
	"time"

	"github.com/kubereduce/kubereduce/internal/conf"
	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/store"
)

// State is how far a run or an attempt has come.
type State string

// The states of runs and attempts.
const (
	Running   State = "running"
	Succeeded State = "succeeded"
	Failed    State = "failed"
	// Killed was interrupted, evicted, overtaken by a backup, or left by a dead coordinator.
	Killed State = "killed"
)

// Record is run.json: the lasting account of a run. While the run lasts it is
// rewritten every few seconds, with counters.json beside it.
type Record struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	Job     string `json:"job"`
	State   State  `json:"state"`
	Runner  string `json:"runner"`

	Started time.Time `json:"started"`
	// Updated is the end of the run, unless it is Running.
	Updated time.Time `json:"updated"`

	Inputs []string       `json:"inputs"`
	Output store.Location `json:"output"`
	// Conf has its secrets masked.
	Conf     conf.Conf `json:"conf"`
	Reducers int       `json:"reducers"`
	Sorted   bool      `json:"sorted"`
	Memory   int64     `json:"memory"`

	InputFiles int   `json:"inputFiles"`
	InputBytes int64 `json:"inputBytes"`
	Maps       int   `json:"maps"`
	// MapProgress and ReduceProgress run from 0 to 1.
	MapProgress    float64 `json:"mapProgress"`
	ReduceProgress float64 `json:"reduceProgress"`

	// Plan is the id of the run's plan, which a failed run keeps until the next run on Output.
	Plan string `json:"plan"`
	// Choice names the map outputs that the reducers read.
	Choice string `json:"choice,omitempty"`
	// Logs holds the task logs, if they are not beside this record.
	Logs store.Location `json:"logs,omitzero"`

	Attempts []Attempt `json:"attempts"`
	Failure  *Failure  `json:"failure,omitempty"`
}

// CheckTask fails if the run has no such task.
func (r *Record) CheckTask(task TaskID) error {
	count := r.Maps
	if task.Phase == Reduce {
		count = r.Reducers
	}
	if task.Number >= count {
		return fmt.Errorf("run %s has no %s: it has %d %s tasks, numbered from 0", r.ID, task, count, task.Phase)
	}
	return nil
}

// Attempt is one try at a task.
type Attempt struct {
	Task TaskID `json:"task"`
	// Try counts the task's attempts from 0.
	Try     int       `json:"try"`
	Backup  bool      `json:"backup,omitempty"`
	State   State     `json:"state"`
	Host    string    `json:"host,omitempty"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`
	// InputBytes is the size of a map's splits, or of a reducer's partition.
	InputBytes int64 `json:"inputBytes"`
	// InputRecords and OutputBytes are set once the attempt has succeeded.
	InputRecords int64    `json:"inputRecords"`
	OutputBytes  int64    `json:"outputBytes"`
	Status       string   `json:"status,omitempty"`
	Failure      *Failure `json:"failure,omitempty"`
}

// Failure is an error as it is stored.
type Failure struct {
	Kind    failure.Kind `json:"kind"`
	Message string       `json:"message"`
	// Task is the task that a run failed in, if any.
	Task *TaskID `json:"task,omitempty"`
}

// LogName returns the name of an attempt's log in the run's log folder. An
// attempt that printed nothing has none.
func LogName(task TaskID, try int, attempt string) string {
	return fmt.Sprintf("%s.%d.%s.log", task, try, attempt)
}
