package protocol

import (
	"fmt"
	"strconv"
	"strings"
)

// MaxTasks limits each phase, so that any list of its tasks fits in one variable.
const MaxTasks = 20_000

// Round is one attempt at each of some tasks of a phase.
type Round struct {
	// ID is unique, and is made of at most 24 lower-case letters, digits and dashes.
	ID    string   `json:"id"`
	Run   string   `json:"run"`
	Phase Phase    `json:"phase"`
	Tasks TaskList `json:"tasks"`
	// Try is the number of attempts that each of the tasks had before.
	Try int `json:"try"`
	// Backup marks a round that races attempts which are still running.
	Backup bool `json:"backup,omitempty"`
	// Choice is the digest of the map outputs that reducers read.
	Choice string `json:"choice,omitempty"`
}

// TaskList is a rising list of task numbers, written as in 0-99,104.
type TaskList []int

// MarshalText writes the list as ranges.
func (l TaskList) MarshalText() ([]byte, error) {
	var text []byte
	for i := 0; i < len(l); i++ {
		if i > 0 {
			text = append(text, ',')
		}
		first := i
		for i+1 < len(l) && l[i+1] == l[i]+1 {
			i++
		}
		text = strconv.AppendInt(text, int64(l[first]), 10)
		if i > first {
			text = fmt.Appendf(text, "-%d", l[i])
		}
	}
	return text, nil
}

// UnmarshalText reverses MarshalText.
func (l *TaskList) UnmarshalText(text []byte) error {
	*l = nil
	for span := range strings.SplitSeq(string(text), ",") {
		from, to, isRange := strings.Cut(span, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.Atoi(from)
		last, lastErr := strconv.Atoi(to)
		if firstErr != nil || lastErr != nil || last >= MaxTasks {
			return fmt.Errorf("%q is not a range of tasks", span)
		}
		for task := first; task <= last; task++ {
			*l = append(*l, task)
		}
	}
	return nil
}

// IndexVariable holds a task's position in its round. Kubernetes sets it for Indexed Jobs.
const IndexVariable = "JOB_COMPLETION_INDEX"

// LifelineVariable, if set, says that a task's standard input is a socket to its
// coordinator. The task stops when that ends. It is sent each attempt's variables
// there, as a JSON array, and after a success writes a byte to ask for more.
const LifelineVariable = VariablePrefix + "LIFELINE"
