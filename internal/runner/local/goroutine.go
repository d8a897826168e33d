package local

import (
	"context"
	"fmt"

	"github.com/kubereduce/kubereduce/internal/runner"
	"github.com/kubereduce/kubereduce/internal/store"
	"github.com/kubereduce/kubereduce/internal/task"
)

// InProcess returns a Launch that runs jobs in this process, where tests and debuggers can see them.
func InProcess(s store.Store, jobs ...task.Definition) Launch {
	return func(ctx context.Context, round runner.Round, index int) string {
		return fmt.Sprint(task.Run(ctx, s, round.Assignment, index, jobs...))
	}
}
