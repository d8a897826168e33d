package faults

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/store"
)

// fault is what befalls a process at one storage operation.
type fault string

const (
	none fault = ""
	// fail refuses the operation, as a store does once its retries are spent.
	fail fault = "fail"
	// loseReply carries the operation out, and reports that it failed.
	loseReply fault = "lose-reply"
	// crash ends the process before the operation, with no chance to tidy up.
	crash fault = "crash"
	// evict sends the process a signal.
	evict fault = "evict"
	// pause freezes the process before the operation, until it is woken.
	pause fault = "pause"
)

var errInjected = failure.Outage.Errorf("injected fault")

// operation is one call to the store.
type operation struct {
	verb string
	at   store.Location
}

func (o operation) is(verb, partOfKey string) bool {
	return o.verb == verb && strings.Contains(o.at.Key, partOfKey)
}

// script decides the fate of each operation. Calls do not overlap.
type script func(operation) fault

// nth is a script with one fault, at the operation of a given number from 1.
func nth(n int, f fault) script {
	return func(operation) fault {
		if n--; n == 0 {
			return f
		}
		return none
	}
}

// first is a script with one fault, at the first operation of a kind.
func first(verb, partOfKey string, f fault) script {
	return func(op operation) (result fault) {
		if op.is(verb, partOfKey) {
			result, f = f, none
		}
		return result
	}
}

// process is the store as one coordinator or one attempt sees it.
type process struct {
	store.Store
	world  *world
	name   string
	script script
	// refusal is the error of an operation that fails.
	refusal error
	kill    context.CancelFunc

	operations, inFlight atomic.Int64
	dead, frozen         atomic.Bool
	paused, woken        chan struct{}
	wake                 func()
}

func (w *world) newProcess(ctx context.Context, name string, s script) (context.Context, *process) {
	p := &process{Store: w.store, world: w, name: name, script: s, refusal: w.refusal, paused: make(chan struct{}), woken: make(chan struct{})}
	p.wake = sync.OnceFunc(func() { close(p.woken) })
	ctx, p.kill = context.WithCancel(ctx)
	return ctx, p
}

func (p *process) decide(op operation) (f fault) {
	p.world.mutex.Lock()
	defer p.world.mutex.Unlock()
	if p.operations.Add(1); p.script != nil {
		f = p.script(op)
	}
	p.world.trace = append(p.world.trace, fmt.Sprintln(p.name, op.verb, strings.TrimPrefix(op.at.Key, p.world.root.Key), f))
	return f
}

// proceed waits while the process is frozen, and reports whether it is alive.
func (p *process) proceed() bool {
	if p.frozen.Load() {
		<-p.woken
	}
	return !p.dead.Load()
}

func (p *process) do(verb string, at store.Location, action func() error) error {
	if p.world.delay(); !p.proceed() {
		return errInjected
	}
	switch p.decide(operation{verb, at}) {
	case fail:
		return p.refusal
	case loseReply:
		_ = action()
		return p.refusal
	case crash:
		p.dead.Store(true)
		p.kill()
		return errInjected
	case evict:
		p.kill()
	case pause:
		p.frozen.Store(true)
		// A heartbeat that landed after the pause would make it seem alive.
		for p.inFlight.Load() > 0 {
			time.Sleep(time.Millisecond)
		}
		close(p.paused)
		<-p.woken
	}
	p.inFlight.Add(1)
	defer p.inFlight.Add(-1)
	return action()
}

func call[T any](p *process, verb string, at store.Location, action func() (T, error)) (result T, err error) {
	if err := p.do(verb, at, func() error { result, err = action(); return err }); err != nil {
		return *new(T), err
	}
	return result, nil
}

func (p *process) Stat(ctx context.Context, file store.Location) (store.Object, error) {
	return call(p, "stat", file, func() (store.Object, error) { return p.Store.Stat(ctx, file) })
}

func (p *process) List(ctx context.Context, dir store.Location, prefix string) ([]store.Object, error) {
	return call(p, "list", dir, func() ([]store.Object, error) { return p.Store.List(ctx, dir, prefix) })
}

func (p *process) Get(ctx context.Context, file store.Location) ([]byte, error) {
	return call(p, "get", file, func() ([]byte, error) { return p.Store.Get(ctx, file) })
}

func (p *process) Open(ctx context.Context, object store.Object, r store.Range) (io.ReadCloser, error) {
	if err := p.do("open", object.Location, func() error { return nil }); err != nil {
		return nil, err
	}
	return p.Store.Open(ctx, object, r)
}

func (p *process) Put(ctx context.Context, file store.Location, data []byte) error {
	return p.do("put", file, func() error {
		err := p.Store.Put(ctx, file, data)
		if err == nil {
			p.world.noteResult(file, data)
		}
		return err
	})
}

func (p *process) Delete(ctx context.Context, objects ...store.Object) error {
	if len(objects) == 0 {
		return nil
	}
	return p.do("delete", objects[0].Location, func() error { return p.Store.Delete(ctx, objects...) })
}

func (p *process) AbortUploads(ctx context.Context, dir store.Location) error {
	return p.do("abort-uploads", dir, func() error { return p.Store.AbortUploads(ctx, dir) })
}

func (p *process) RemoveAll(ctx context.Context, dir store.Location) error {
	return p.do("remove-all", dir, func() error { return p.Store.RemoveAll(ctx, dir) })
}

func (p *process) Prune(ctx context.Context, dir store.Location) error {
	if !p.proceed() {
		return errInjected
	}
	return p.Store.Prune(ctx, dir)
}

func (p *process) Publish(ctx context.Context, staged store.Staged) error {
	return p.do("publish", staged.Final, func() error { return p.Store.Publish(ctx, staged) })
}

func (p *process) Revoke(ctx context.Context, ticket store.Location) error {
	return p.do("revoke", ticket, func() error { return p.Store.Revoke(ctx, ticket) })
}

func (p *process) Lock(ctx context.Context, dir store.Location) (func(), error) {
	if err := p.do("lock", dir, func() error { return nil }); err != nil {
		return nil, err
	}
	return p.Store.Lock(ctx, dir)
}

func (p *process) Create(ctx context.Context, file store.Location, memory int64) (store.Writer, error) {
	w, err := call(p, "create", file, func() (store.Writer, error) { return p.Store.Create(ctx, file, memory) })
	return writer{w, p, file}, err
}

func (p *process) Stage(ctx context.Context, final, ticket store.Location, memory int64) (store.StageWriter, error) {
	w, err := call(p, "stage", final, func() (store.StageWriter, error) { return p.Store.Stage(ctx, final, ticket, memory) })
	return stageWriter{w, p, final}, err
}

type writer struct {
	store.Writer
	process *process
	file    store.Location
}

func (w writer) Commit() error { return w.process.do("commit", w.file, w.Writer.Commit) }

func (w writer) Abort() {
	if w.process.proceed() {
		w.Writer.Abort()
	}
}

type stageWriter struct {
	store.StageWriter
	process *process
	file    store.Location
}

func (w stageWriter) Finish() (store.Staged, error) {
	return call(w.process, "finish", w.file, w.StageWriter.Finish)
}

func (w stageWriter) Abort() {
	if w.process.proceed() {
		w.StageWriter.Abort()
	}
}
