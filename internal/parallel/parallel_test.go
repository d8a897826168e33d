package parallel_test

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kubereduce/kubereduce/internal/parallel"
)

func TestMapKeepsOrderAndLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		got, err := parallel.Map(t.Context(), 2, []int{3, 1, 1, 2}, func(_ context.Context, n int) (int, error) {
			time.Sleep(time.Duration(n) * time.Second)
			return -n, nil
		})
		if took := time.Since(began); err != nil || !slices.Equal(got, []int{-3, -1, -1, -2}) || took != 4*time.Second {
			t.Errorf("got %v and %v after %v on the fake clock", got, err, took)
		}
	})
}

func TestFirstErrorStopsTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		broken := errors.New("broken")
		var begun atomic.Int32
		err := parallel.Times(t.Context(), 3, 100, func(ctx context.Context, i int) error {
			if begun.Add(1); i == 2 {
				time.Sleep(time.Second)
				return broken
			}
			<-ctx.Done()
			return nil
		})
		if !errors.Is(err, broken) || begun.Load() != 3 {
			t.Errorf("got %v after %d calls", err, begun.Load())
		}
	})
}

func TestSkippedItemsAreAnError(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for n := 1; n <= 2; n++ {
		if err := parallel.Times(ctx, 2, n, func(context.Context, int) error { return nil }); !errors.Is(err, context.Canceled) {
			t.Errorf("%d items: got %v", n, err)
		}
	}
}
