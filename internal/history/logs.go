package history

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/store"
)

// Log is an attempt and the file of what it printed. File is zero if it printed
// nothing, and the attempt has only a task and a try if the record has yet to hear of it.
type Log struct {
	Attempt
	File store.Object
}

// Logs returns the attempts at a task, or at all tasks if that is nil, in order and with their logs.
// It returns the attempts even if it fails to list the logs.
func (r Reader) Logs(ctx context.Context, run Run, task *protocol.TaskID) ([]Log, error) {
	prefix := ""
	if task != nil {
		prefix = task.String() + "."
	}
	var logs []Log
	known := map[try]int{}
	for _, a := range run.Tries() {
		if task == nil || a.Task == *task {
			known[try{a.Task, a.Try}] = len(logs)
			logs = append(logs, Log{Attempt: a})
		}
	}
	files, err := r.list(ctx, cmp.Or(run.Logs, run.layout().Logs().Join(run.Name)), prefix)
	for _, file := range files {
		t, ok := parseLogName(file.Location.Name())
		if !ok || file.IsDir {
			continue
		}
		// Kubernetes may run one try in two pods, and then the second log stands alone.
		if i, ok := known[t]; ok {
			logs[i].File = file
			delete(known, t)
		} else {
			logs = append(logs, Log{Attempt{Attempt: protocol.Attempt{Task: t.task, Try: t.number}}, file})
		}
	}
	slices.SortStableFunc(logs, func(a, b Log) int {
		return cmp.Or(cmp.Compare(a.Task.Phase, b.Task.Phase), cmp.Compare(a.Task.Number, b.Task.Number), cmp.Compare(a.Try, b.Try))
	})
	return logs, err
}

type try struct {
	task   protocol.TaskID
	number int
}

// parseLogName reverses protocol.LogName.
func parseLogName(name string) (try, bool) {
	fields := strings.Split(name, ".")
	if len(fields) != 4 {
		return try{}, false
	}
	task, _ := protocol.ParseTaskID(fields[0]) // the comparison below rejects any misfit
	number, _ := strconv.Atoi(fields[1])
	return try{task, number}, name == protocol.LogName(task, number, fields[2])
}

// Text is a log with its content, which is bytes of any kind.
type Text struct {
	Log
	Content []byte
	Err     error
}

// Read fetches logs. It takes each as it is now, since a running task rewrites its own.
func (r Reader) Read(ctx context.Context, logs []Log) []Text {
	return readEach(logs, func(log Log) Text {
		text := Text{Log: log}
		if !log.File.Location.IsZero() {
			text.Content, text.Err = r.get(ctx, log.File.Location)
		}
		return text
	})
}
