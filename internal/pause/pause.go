// Package pause waits in a way that can be cut short.
package pause

import (
	"context"
	"time"
)

// For returns after d or, with its error, when ctx ends.
func For(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
