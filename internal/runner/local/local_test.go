package local_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/runner"
	"github.com/kubereduce/kubereduce/internal/runner/local"
)

func TestRoundsShareTheParallelism(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var running sync.Map
		r := local.New(2, func(ctx context.Context, round runner.Round, index int) string {
			name := fmt.Sprint(round.ID, round.Tasks[index])
			running.Store(name, true)
			defer running.Delete(name)
			<-ctx.Done()
			return ""
		})
		leaves := func(err error, want ...string) {
			t.Helper()
			synctest.Wait()
			var got []string
			for name := range running.Range {
				got = append(got, name.(string))
			}
			if slices.Sort(got); err != nil || !slices.Equal(got, want) {
				t.Errorf("%v are running, with error %v; want %v", got, err, want)
			}
		}
		start := func(round protocol.Round) error {
			return r.Start(t.Context(), runner.Round{Assignment: protocol.Assignment{Round: round}})
		}

		leaves(start(protocol.Round{ID: "first", Tasks: []int{0, 1, 2, 3}}), "first0", "first1")
		leaves(start(protocol.Round{ID: "retry", Tasks: []int{7}}), "first0", "first1")
		leaves(r.Kill(t.Context(), "first", 2), "first0", "first1")
		leaves(r.Kill(t.Context(), "first", 0), "first1", "retry7")
		leaves(start(protocol.Round{ID: "backup", Tasks: []int{1}, Backup: true}), "backup1", "first1", "retry7")
		leaves(r.Stop(t.Context(), "retry"), "backup1", "first1")
		leaves(r.Stop(t.Context(), "backup"), "first1", "first3")
		r.Close()
		leaves(nil)
	})
}
