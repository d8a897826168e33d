package coordinator

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/parallel"
	"github.com/kubereduce/kubereduce/internal/pause"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/store"
)

const (
	beatSuffix       = ".beat"
	beatsPerPatience = 10
)

var errTakenOver = failure.Permanent.Errorf("another coordinator found this one silent and has taken over the output")

// identity is the content of an owner key.
type identity struct {
	Run  string `json:"run"`
	Host string `json:"host"`
	PID  int    `json:"pid"`
}

// isDeadHere reports whether the owner was a process of this host that has ended.
func (id identity) isDeadHere(host string) bool {
	return id.Host == host && id.PID > 0 && errors.Is(syscall.Kill(id.PID, 0), syscall.ESRCH)
}

// owner is this coordinator's hold on the output. Its key is written once and
// only ever deleted, so if it exists nobody has taken over. A heartbeat cannot
// show that, because a paused coordinator would write it again on waking.
type owner struct {
	*run
	id  string
	key store.Location
	// predecessors are the runs of the dead owners.
	predecessors []string
	// lose ends the run.
	lose context.CancelCauseFunc

	stopBeating context.CancelFunc
	beating     sync.WaitGroup
}

// claim makes this coordinator the output's only owner. If it is ever found to have lost that, lose is called.
func (r *run) claim(ctx context.Context, lose context.CancelCauseFunc) (*owner, error) {
	host, _ := os.Hostname()
	watch := rivalWatch{run: r, host: host, rivals: map[string]*rival{}, began: time.Now()}
	for {
		o := &owner{run: r, id: protocol.NewID(), lose: lose, stopBeating: func() {}}
		o.key = r.output.Owners().Join(o.id)
		_, err := protocol.Put(ctx, r.Store, o.key, identity{r.job.Run, host, os.Getpid()})
		var alive *rival
		if err == nil {
			alive, err = watch.look(ctx, o.id)
		}
		if err == nil && alive == nil {
			if o.predecessors, err = watch.bury(ctx); err == nil {
				o.startBeating(ctx)
				return o, nil
			}
		}
		// Withdrawing lets one of two that started together go first.
		o.release(ctx)
		if err == nil {
			err = watch.wait(ctx)
		}
		if err != nil {
			return nil, err
		}
	}
}

func (o *owner) startBeating(ctx context.Context) {
	// Publishing outlasts a signal, and so must the heartbeat.
	ctx, o.stopBeating = context.WithCancel(context.WithoutCancel(ctx))
	o.beating.Go(func() {
		for pause.For(ctx, o.Patience/beatsPerPatience) == nil {
			// A beat that was cut off by release could land after it.
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), DefaultPatience/3)
			if !errors.Is(o.check(ctx), errTakenOver) {
				// A missed beat costs nothing until many are missed.
				_ = o.Store.Put(ctx, o.beat(), []byte(protocol.NewID()))
			}
			cancel()
		}
	})
}

func (o *owner) beat() store.Location { return o.output.Owners().Join(o.id + beatSuffix) }

// check fails, and ends the run, unless this coordinator is still the owner.
// If it passes, nothing that was listed before it can be a successor's.
func (o *owner) check(ctx context.Context) error {
	_, err := o.Store.Stat(ctx, o.key)
	if errors.Is(err, store.ErrNotFound) {
		o.lose(errTakenOver)
		return errTakenOver
	}
	return err
}

// stage prepares a small file that can be published only until somebody takes
// over. An earlier successor fails the check, and a later one revokes the file.
func (o *owner) stage(ctx context.Context, plan string, file store.Location, data []byte) (staged store.Staged, err error) {
	ticket := o.output.Tickets(plan).Join(protocol.TicketName(protocol.NewID(), file.Name()))
	w, err := o.Store.Stage(ctx, file, ticket, 0)
	if err != nil {
		return staged, err
	}
	_, _ = w.Write(data) // Finish reports it
	if staged, err = w.Finish(); err != nil {
		return staged, err
	}
	if err = o.check(ctx); err != nil {
		ctx, cancel := closingContext(ctx)
		defer cancel()
		_ = o.Store.Revoke(ctx, ticket)
	}
	return staged, err
}

// message is a file's content, to be stored as JSON.
type message struct {
	file    store.Location
	content any
}

// put stores, in order, messages that are named after the run. Coordinators that replace
// each other share those names, so one that wakes late must be unable to write them.
func (o *owner) put(ctx context.Context, plan string, messages ...message) error {
	if !o.job.Replaceable {
		return parallel.Each(ctx, 1, messages, func(ctx context.Context, m message) error {
			_, err := protocol.Put(ctx, o.Store, m.file, m.content)
			return err
		})
	}
	staged, err := parallel.Map(ctx, len(messages), messages, func(ctx context.Context, m message) (store.Staged, error) {
		data, err := json.Marshal(m.content)
		if err != nil {
			return store.Staged{}, err
		}
		return o.stage(ctx, plan, m.file, data)
	})
	if err != nil {
		return err
	}
	return parallel.Each(ctx, 1, staged, o.Store.Publish)
}

// release gives up the output. If that fails, the next run has to wait for the heartbeat to be still.
func (o *owner) release(ctx context.Context) {
	o.stopBeating()
	o.beating.Wait()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), DefaultPatience/3)
	defer cancel()
	_ = o.Store.Delete(ctx, store.Object{Location: o.beat()}, store.Object{Location: o.key})
	for _, dir := range []store.Location{o.output.Owners(), o.output.Publications(), o.output.Temporary()} {
		_ = o.Store.Prune(ctx, dir)
	}
}
