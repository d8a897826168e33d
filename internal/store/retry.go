package store

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"gocloud.dev/blob"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/pause"
)

const (
	firstPause   = 25 * time.Millisecond
	longestPause = 5 * time.Second
	// strangerPatience is for an endpoint that cannot be reached and never has
	// been, which is more likely a wrong address than an outage.
	strangerPatience = 3 * time.Second
	// grace is the time to tidy up after a context has ended.
	grace = 5 * time.Second
)

var errNoBucket = failure.Usage.Errorf("the bucket does not exist")

// timing is how long to wait for a store.
type timing struct {
	// idle is how long a connection may stay silent while we wait for it.
	idle time.Duration
	// patience is how long a request is retried.
	patience time.Duration
}

func (t timing) orDefault() timing {
	return timing{idle: cmp.Or(t.idle, 10*time.Second), patience: cmp.Or(t.patience, time.Minute)}
}

// transient is a failure that another try may not meet.
type transient struct {
	error
	// unreachable is set if no connection was made, silent if one timed out.
	unreachable, silent bool
}

func isTransient(err error) bool {
	_, ok := errors.AsType[transient](err)
	return ok
}

// retry makes a request about file until it succeeds, fails for good or has
// used up the bucket's patience. The error is explained.
func (b *bucket) retry(ctx context.Context, file Location, request func(context.Context) error) error {
	var firstFailure time.Time
	backoff, idle := firstPause, b.timing.idle
	for tryCtx := ctx; ; {
		err := b.try(tryCtx, file, request)
		fault, again := errors.AsType[transient](err)
		if !again {
			return err
		}
		if firstFailure.IsZero() {
			firstFailure = time.Now()
		}
		wait := min(backoff/2+rand.N(backoff), b.patienceWith(fault)-time.Since(firstFailure))
		if wait <= 0 {
			return b.outage(fault)
		}
		if fault.silent {
			// The store may be slow rather than stuck, as when it joins many parts.
			idle *= 2
			tryCtx = withIdleTimeout(ctx, idle)
		}
		if err := pause.For(ctx, wait); err != nil {
			return err
		}
		backoff = min(2*backoff, longestPause)
	}
}

func (b *bucket) isStranger(fault transient) bool { return fault.unreachable && !b.answered.Load() }

func (b *bucket) patienceWith(fault transient) time.Duration {
	if b.isStranger(fault) {
		return min(strangerPatience, b.timing.patience)
	}
	return b.timing.patience
}

// outage keeps only the text of the last fault, which may wrap io.EOF or a
// context's error and must not pass for either.
func (b *bucket) outage(last transient) error {
	if b.isStranger(last) {
		return failure.Outage.Errorf("the store cannot be reached: %s; check its endpoint", last.Error())
	}
	return failure.Outage.Errorf("the store kept failing for %v: %s", b.timing.patience, last.Error())
}

func (b *bucket) try(ctx context.Context, file Location, request func(context.Context) error) error {
	err := request(ctx)
	if err == nil {
		b.exists.Store(true)
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err = b.explain(err); errors.Is(err, ErrNotFound) && !file.IsZero() && !b.exists.Load() {
		return cmp.Or(b.checkExists(ctx, file), err)
	}
	return err
}

// explain leaves alone what this package has already put in its own words.
func (b *bucket) explain(err error) error {
	if isTransient(err) || isGone(err) || failure.KindOf(err) != failure.Ordinary {
		return err
	}
	return b.backend.explain(err)
}

// checkExists tells a missing bucket from a missing file, which a 404 may not.
// It lists at the file's own key, since access may be limited to a prefix.
func (b *bucket) checkExists(ctx context.Context, file Location) error {
	opts := &blob.ListOptions{Delimiter: "/", BeforeList: b.backend.exact(file.Key, "")}
	if _, _, err := b.blob.ListPage(ctx, blob.FirstPageToken, 1, opts); err != nil {
		if err = b.explain(err); isTransient(err) {
			return err
		}
		if errors.Is(err, ErrNotFound) || errors.Is(err, errNoBucket) {
			return errNoBucket
		}
	}
	b.exists.Store(true)
	return nil
}

// cleanUp runs requests that must be made even though ctx may have ended.
// Their failure is dropped: the caller already has the error that matters.
func cleanUp(ctx context.Context, requests func(context.Context) error) {
	ctx, cancel := WithGrace(ctx)
	defer cancel()
	_ = requests(ctx)
}

// WithGrace returns a context that ends a little later than ctx, for requests that tidy up.
func WithGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return later, func() {
		stop()
		cancel()
	}
}
