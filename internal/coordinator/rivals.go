package coordinator

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/pause"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/store"
)

// rival is another owner key.
type rival struct {
	identity
	files []store.Object
	// beat is the version of its heartbeat, which has been the same since heard.
	beat     string
	heard    time.Time
	beatSeen bool
}

// rivalWatch times heartbeats by this process's clock alone.
type rivalWatch struct {
	*run
	host   string
	rivals map[string]*rival
	began  time.Time
	told   bool
}

// look returns a rival that may be alive, if there is one.
func (w *rivalWatch) look(ctx context.Context, self string) (alive *rival, err error) {
	files, err := w.Store.List(ctx, w.output.Owners(), "")
	if err != nil {
		return nil, err
	}
	before := w.rivals
	w.rivals = map[string]*rival{}
	for _, file := range files {
		id, isBeat := strings.CutSuffix(file.Location.Name(), beatSuffix)
		if id == self || strings.HasPrefix(id, ".") {
			continue
		}
		if w.rivals[id] == nil {
			w.rivals[id] = cmp.Or(before[id], &rival{heard: time.Now()})
			w.rivals[id].files = nil
		}
		r := w.rivals[id]
		r.files = append(r.files, store.Object{Location: file.Location})
		if isBeat && file.Version != r.beat {
			r.beatSeen, r.beat, r.heard = before[id] != nil, file.Version, time.Now()
		} else if !isBeat && r.Run == "" {
			if key, err := protocol.Get[identity](ctx, w.Store, file.Location, ""); err == nil {
				r.identity = *key
			} else if !protocol.IsAbsent(err) {
				return nil, err
			}
		}
	}
	for _, r := range w.rivals {
		hasKey := !strings.HasSuffix(r.files[0].Location.Key, beatSuffix)
		if hasKey && !r.isDeadHere(w.host) && time.Since(r.heard) < w.Patience {
			alive = r
		}
	}
	return alive, nil
}

// wait returns when no rival seems alive, or refuses the run if one plainly is.
func (w *rivalWatch) wait(ctx context.Context) error {
	for {
		interval := w.Patience / beatsPerPatience / 4
		if err := pause.For(ctx, interval/2+rand.N(interval)); err != nil {
			return err
		}
		alive, err := w.look(ctx, "")
		if alive == nil || err != nil {
			return err
		}
		isPredecessor := alive.Run == w.job.Run
		// A pod may have started while the one that it supersedes is still being deleted.
		plainlyAlive := alive.beatSeen && !w.job.Replaceable
		switch waited := time.Since(w.began); {
		case isPredecessor && waited > 8*w.Patience:
			return failure.Outage.Errorf("the coordinator that this one replaces is still running on %s", alive.Host)
		case !isPredecessor && (plainlyAlive && waited > w.Patience/3 || waited > 3*w.Patience):
			return failure.Usage.Errorf("output %s is being written by run %s (process %d on %s); wait for it, or stop it", w.job.Output, alive.Run, alive.PID, alive.Host)
		case !w.told:
			w.told = true
			w.Log.Info(fmt.Sprintf("Run %s on %s holds the output; waiting to see whether it is alive", alive.Run, alive.Host))
		}
	}
}

// bury deletes the keys of the rivals, which are all dead, and returns their runs.
func (w *rivalWatch) bury(ctx context.Context) (runs []string, err error) {
	var files []store.Object
	for _, r := range w.rivals {
		files, runs = append(files, r.files...), append(runs, r.Run)
	}
	return runs, w.Store.Delete(ctx, files...)
}
