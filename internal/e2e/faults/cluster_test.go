package faults

import (
	"context"
	"fmt"
	"sync"

	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/runner"
	"github.com/kubereduce/kubereduce/internal/runner/local"
)

// cluster runs rounds that outlive their coordinator, as Kubernetes does.
type cluster struct {
	*local.Runner
	stop func()

	mutex  sync.Mutex
	rounds map[string]*clusterRound
}

type clusterRound struct {
	history  []runner.Event
	watchers []chan runner.Event
}

func (w *world) newCluster() *cluster {
	c := &cluster{Runner: local.New(w.job.Parallelism, w.launch), rounds: map[string]*clusterRound{}}
	closed := make(chan struct{})
	c.stop = sync.OnceFunc(func() {
		c.Close()
		close(closed)
	})
	go func() {
		for {
			select {
			case event := <-c.Events():
				c.spread(event)
			case <-closed:
				return
			}
		}
	}()
	return c
}

func (c *cluster) spread(event runner.Event) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if round := c.rounds[event.Round]; round != nil {
		round.history = append(round.history, event)
		for _, watcher := range round.watchers {
			watcher <- event
		}
	}
}

// client is the cluster as one coordinator sees it.
type client struct {
	*cluster
	process *process
	events  chan runner.Event
}

func (c client) Events() <-chan runner.Event { return c.events }

func (c client) Start(ctx context.Context, round runner.Round) error {
	if !c.process.proceed() {
		return errInjected
	}
	c.process.world.noteRound(c.process.name, round.Round)
	c.mutex.Lock()
	c.rounds[round.ID] = &clusterRound{watchers: []chan runner.Event{c.events}}
	c.mutex.Unlock()
	return c.Runner.Start(ctx, round)
}

func (c client) Adopt(_ context.Context, description runner.Round) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	round := c.rounds[description.ID]
	if round == nil {
		for _, task := range description.Tasks {
			c.events <- runner.Event{Kind: runner.Lost, Round: description.ID, Task: task}
		}
		return nil
	}
	round.watchers = append(round.watchers, c.events)
	for _, event := range round.history {
		c.events <- event
	}
	return nil
}

func (c client) Stop(ctx context.Context, id string) error {
	if !c.process.proceed() {
		return errInjected
	}
	err := c.Runner.Stop(ctx, id)
	c.mutex.Lock()
	round := c.rounds[id]
	delete(c.rounds, id)
	c.mutex.Unlock()
	if round != nil {
		// Another coordinator may be waiting for these.
		for _, watcher := range round.watchers {
			for task := range c.process.world.mostTasks() {
				watcher <- runner.Event{Kind: runner.Lost, Round: id, Task: task}
			}
		}
	}
	return err
}

// launch runs the copies of an attempt. Like a pod on a lost node, one that is frozen is given up but runs on.
func (w *world) launch(ctx context.Context, round runner.Round, index int) string {
	id := protocol.TaskID{Phase: round.Phase, Number: round.Tasks[index]}
	var copies sync.WaitGroup
	for range w.copies {
		own, p := w.newProcess(context.WithoutCancel(ctx), fmt.Sprint(id, ".", round.Try), w.attemptScript(id, round.Try))
		ended := make(chan struct{})
		w.mutex.Lock()
		w.attempts = append(w.attempts, p)
		w.mutex.Unlock()
		w.background.Go(func() {
			defer close(ended)
			defer p.kill()
			local.InProcess(p, salted)(own, round, index)
		})
		copies.Go(func() {
			select {
			case <-ended:
				return
			case <-ctx.Done():
			}
			if !p.frozen.Load() {
				p.kill()
			}
			select {
			case <-ended:
			case <-p.paused:
			}
		})
	}
	copies.Wait()
	return "gone"
}
