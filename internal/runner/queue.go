package runner

import (
	"context"
	"sync"
)

// Queue holds a runner's events, in order, until they are read, so that no sender waits.
type Queue struct {
	out  chan Event
	wake chan struct{}

	mu      sync.Mutex
	pending []Event
}

// NewQueue returns a Queue that delivers until ctx ends.
func NewQueue(ctx context.Context) *Queue {
	q := &Queue{out: make(chan Event), wake: make(chan struct{}, 1)}
	go q.deliver(ctx)
	return q
}

// Events implements [Runner].
func (q *Queue) Events() <-chan Event { return q.out }

// Put adds an event.
func (q *Queue) Put(event Event) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.pending = append(q.pending, event)
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

func (q *Queue) deliver(ctx context.Context) {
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
