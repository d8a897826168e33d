package task

import (
	"context"

	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/store"
)

// memos are what a process that runs task after task need not read again.
type memos struct {
	plan   memo[protocol.Plan]
	choice memo[protocol.Choice]
}

// memo is the last message of a kind, which must not be changed.
type memo[T any] struct {
	digest  string
	message *T
}

func (m *memo[T]) get(ctx context.Context, s store.Store, location store.Location, digest string) (*T, error) {
	if m.message == nil || m.digest != digest {
		message, err := protocol.Get[T](ctx, s, location, digest)
		if err != nil {
			return nil, err
		}
		*m = memo[T]{digest, message}
	}
	return m.message, nil
}
