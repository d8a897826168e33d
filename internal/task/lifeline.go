package task

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/kubereduce/kubereduce/internal/failure"
)

var errOrphaned = failure.Interrupted.Errorf("its coordinator is gone")

// lifeline is the socket to a local coordinator.
type lifeline struct {
	socket      *os.File
	assignments chan []string
	// env is what the process started with.
	env []string
}

// listen returns a context that ends when the coordinator does.
func listen(ctx context.Context) (context.Context, *lifeline) {
	ctx, cancel := context.WithCancelCause(ctx)
	l := &lifeline{socket: os.Stdin, env: os.Environ(), assignments: make(chan []string, 1)}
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

// offer asks for another attempt.
func (l *lifeline) offer() bool {
	_, err := l.socket.WriteString("\n")
	return err == nil
}

// awaitAssignment puts the next attempt in the environment, and undoes the last one's changes to that.
func (l *lifeline) awaitAssignment(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case env := <-l.assignments:
		os.Clearenv()
		for _, variable := range slices.Concat(l.env, env) {
			name, value, _ := strings.Cut(variable, "=")
			_ = os.Setenv(name, value) // a variable that is missing is reported when it is read
		}
		return ctx.Err() == nil
	}
}

// removeIfOrphaned lets the last task of a killed coordinator remove their temporary folder, if it is empty.
func removeIfOrphaned(ctx context.Context, folder string) {
	if errors.Is(context.Cause(ctx), errOrphaned) {
		_ = os.Remove(folder)
	}
}
