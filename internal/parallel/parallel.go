// Package parallel does something for each item of a list, a few at a time.
package parallel

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Requests is the usual limit for small requests to a store.
const Requests = 16

// Each calls do for every item, with at most limit calls at once. The first
// error ends the context of the others, and no more are begun.
func Each[T any](ctx context.Context, limit int, items []T, do func(context.Context, T) error) error {
	return Times(ctx, limit, len(items), func(ctx context.Context, i int) error { return do(ctx, items[i]) })
}

// Map is Each for calls with a result. The results are in the order of items.
func Map[T, R any](ctx context.Context, limit int, items []T, do func(context.Context, T) (R, error)) ([]R, error) {
	results := make([]R, len(items))
	err := Times(ctx, limit, len(items), func(ctx context.Context, i int) (err error) {
		results[i], err = do(ctx, items[i])
		return err
	})
	if err != nil {
		return nil, err
	}
	return results, nil
}

// Do is Each for steps that do not depend on each other, with no limit.
func Do(ctx context.Context, steps ...func(context.Context) error) error {
	return Times(ctx, len(steps), len(steps), func(ctx context.Context, i int) error { return steps[i](ctx) })
}

// Times is Each for the numbers below n.
func Times(ctx context.Context, limit, n int, do func(context.Context, int) error) error {
	var taken atomic.Int64
	work := func(ctx context.Context) (err error) {
		for i := int(taken.Add(1)) - 1; i < n && err == nil; i = int(taken.Add(1)) - 1 {
			if err = ctx.Err(); err == nil {
				err = do(ctx, i)
			}
		}
		return err
	}
	if min(limit, n) <= 1 {
		return work(ctx)
	}
	group, ctx := errgroup.WithContext(ctx)
	for range min(limit, n) {
		group.Go(func() error { return work(ctx) })
	}
	return group.Wait()
}
