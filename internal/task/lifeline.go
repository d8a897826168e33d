package task

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"strings"

	"github.com/kubereduce/kubereduce/internal/failure"
)

var errOrphaned = failure.Interrupted.Errorf("its coordinator is gone")

// lifeline is the socket to a local coordinator.
type lifeline struct {
	socket      *os.File
	assignments chan []string
}

// listen returns a context that ends when the coordinator does.
func listen(ctx context.Context) (context.Context, *lifeline) {
	ctx, cancel := context.WithCancelCause(ctx)
	l := &lifeline{socket: os.Stdin, assignments: make(chan []string, 1)}
	go func() {
		defer cancel(errOrphaned)
		for decoder := json.NewDecoder(l.socket); ; {
			var env []string
			if decoder.Decode(&env) != nil {
				return
			}
			l.assignments <- env
		}
	}()
	return ctx, l
}

// awaitAssignment offers to run another attempt, and puts it in the environment.
func (l *lifeline) awaitAssignment(ctx context.Context) bool {
	if _, err := l.socket.WriteString("\n"); err != nil {
		return false
	}
	select {
	case <-ctx.Done():
		return false
	case env := <-l.assignments:
		for _, variable := range env {
			if name, value, _ := strings.Cut(variable, "="); os.Setenv(name, value) != nil {
				return false
			}
		}
		return true
	}
}

// removeIfOrphaned lets the last task of a killed coordinator remove their temporary folder, if it is empty.
func removeIfOrphaned(ctx context.Context, folder string) {
	if errors.Is(context.Cause(ctx), errOrphaned) {
		_ = os.Remove(folder)
	}
}
