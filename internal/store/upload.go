package store

import (
	"context"
	"io"

	"golang.org/x/sync/errgroup"
)

// session is one object on its way into a bucket.
type session interface {
	// send stores a part. Numbers start at 1, and only the last part may be empty.
	send(ctx context.Context, p numberedPart) error
	// finish follows the last part, and returns the object's proof.
	finish(ctx context.Context, size int64) (proof string, err error)
	discard(ctx context.Context) error
}

type numberedPart struct {
	part
	number int
	last   bool
}

func (p numberedPart) isWhole() bool { return p.number == 1 && p.last }

// body returns a new reader of the part, one for each try.
func (p numberedPart) body() *io.SectionReader { return io.NewSectionReader(p, 0, p.size()) }

// partPlan is how a session wants its parts.
type partPlan struct {
	size     func(number int) int64
	inFlight int
	// memory holds the part being written and those in flight. A larger part goes to disk.
	memory int64
}

// uploader is a draft that cuts what is written into parts, and sends each
// while the next fills.
type uploader struct {
	ctx     context.Context
	session session
	plan    partPlan
	budget  blockBudget

	sendCtx context.Context
	cancel  context.CancelFunc
	senders *errgroup.Group

	current part
	number  int
	written int64
}

func newUploader(ctx context.Context, s session, plan partPlan) *uploader {
	u := &uploader{ctx: ctx, session: s, plan: plan, budget: newBlockBudget(plan.memory), number: 1}
	ctx, u.cancel = context.WithCancel(ctx)
	u.senders, u.sendCtx = errgroup.WithContext(ctx)
	u.senders.SetLimit(plan.inFlight)
	u.current = &memoryPart{budget: u.budget}
	return u
}

func (u *uploader) Write(p []byte) (written int, err error) {
	for written < len(p) {
		if u.sendCtx.Err() != nil {
			return written, context.Cause(u.sendCtx)
		}
		// A full part waits for more data, so that it is known whether it is the last.
		room := u.plan.size(u.number) - u.current.size()
		if room == 0 {
			if err := u.nextPart(); err != nil {
				return written, err
			}
			continue
		}
		n, err := u.current.Write(p[written:][:min(room, int64(len(p)-written))])
		written, u.written = written+n, u.written+int64(n)
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

func (u *uploader) nextPart() (err error) {
	u.sendCurrent(false)
	if u.number++; u.plan.size(u.number) > u.plan.memory {
		u.current, err = newSpooledPart()
	} else {
		u.current = &memoryPart{budget: u.budget}
	}
	return err
}

func (u *uploader) sendCurrent(last bool) {
	p := numberedPart{u.current, u.number, last}
	u.current = nil
	u.senders.Go(func() error {
		defer p.release()
		return u.session.send(u.sendCtx, p)
	})
}

func (u *uploader) finish() (string, error) {
	defer u.cancel()
	u.sendCurrent(true)
	if err := u.senders.Wait(); err != nil {
		return "", err
	}
	return u.session.finish(u.ctx, u.written)
}

func (u *uploader) discard() {
	u.cancel()
	_ = u.senders.Wait()
	if u.current != nil {
		u.current.release()
	}
	cleanUp(u.ctx, u.session.discard)
}
