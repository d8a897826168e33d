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
// would have. Each is given attempt after attempt, since starting takes longer
// than a small task does.
type Processes struct {
	// Command is the task program.
	Command []string
	// TempDir takes its temporary files. Nobody else may write to it.
	TempDir string
	// Foreground passes on what the processes print.
	Foreground bool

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
		if w, err = p.start(); err != nil {
			return err.Error()
		}
		_ = w.assign(env) // If it has ended already, it says why below.
	}
	if !w.awaitIdle(ctx) {
		return w.describeEnd()
	}
	p.keep(w)
	return "it reported success"
}

// Prepare starts some processes, so that they are ready by the time the job is planned.
func (p *Processes) Prepare(count int) {
	for range count {
		if w, err := p.start(); err == nil { // Launch will meet the error too.
			p.keep(w)
		}
	}
}

func (p *Processes) start() (*worker, error) {
	return startWorker(p.Command, append(inherited(), protocol.LifelineVariable+"=true", "TMPDIR="+p.TempDir), p.Foreground)
}

func (p *Processes) keep(w *worker) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.idle = append(p.idle, w)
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
