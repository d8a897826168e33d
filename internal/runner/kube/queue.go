package kube

import (
	"context"
	"sync"

	"github.com/kubereduce/kubereduce/internal/runner"
)

// queue holds events until they are read, so that no sender waits.
type queue struct {
	out  chan runner.Event
	wake chan struct{}

	mu      sync.Mutex
	pending []runner.Event
}

func newQueue() *queue {
	return &queue{out: make(chan runner.Event), wake: make(chan struct{}, 1)}
}

func (q *queue) put(event runner.Event) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.pending = append(q.pending, event)
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

func (q *queue) deliver(ctx context.Context) {
	for {
		select {
		case <-q.wake:
		case <-ctx.Done():
			return
		}
		q.mu.Lock()
		batch := q.pending
		q.pending = nil
		q.mu.Unlock()
		for _, event := range batch {
			select {
			case q.out <- event:
			case <-ctx.Done():
				return
			}
		}
	}
}
