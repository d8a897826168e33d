package local

import (
	"context"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/runner"
)

// Processes runs attempts in child processes, with the variables that a pod
// would have. One that offers to is given the next attempt too, since starting
// takes longer than a small task does.
type Processes struct {
	// Command is the task program.
	Command []string
	// TempDir takes its temporary files. Nobody else may write to it.
	TempDir string

	mutex sync.Mutex
	idle  []*worker
}

// Launch is a [Launch].
func (p *Processes) Launch(ctx context.Context, round runner.Round, index int) string {
	round.Crowded = round.Parallelism >= runtime.GOMAXPROCS(0)
	env := append(round.Env(), protocol.IndexVariable+"="+strconv.Itoa(index))
	w := p.reuse(env)
	if w == nil {
		var err error
		env = slices.Concat(inherited(), env, []string{protocol.LifelineVariable + "=true", "TMPDIR=" + p.TempDir})
		if w, err = startWorker(p.Command, env, round.Foreground); err != nil {
			return err.Error()
		}
	}
	if !w.awaitIdle(ctx) {
		return w.describeEnd()
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.idle = append(p.idle, w)
	return "it reported success"
}

// reuse hands an attempt to an idle process, if one is still alive.
func (p *Processes) reuse(env []string) *worker {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for len(p.idle) > 0 {
		w := p.idle[0]
		if p.idle = p.idle[1:]; w.assign(env) == nil {
			return w
		}
		w.end()
	}
	return nil
}

// Close ends the idle processes. Call it once no attempt is running.
func (p *Processes) Close() {
	var ending sync.WaitGroup
	for _, w := range p.idle {
		ending.Go(w.end)
	}
	ending.Wait()
}

// inherited leaves out the coordinator's own settings, which a script that runs a job of its own would pick up.
func inherited() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "MR_") })
}
