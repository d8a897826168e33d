package store

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"cloud.google.com/go/storage"
	"github.com/googleapis/gax-go/v2"
	"gocloud.dev/blob"
)

const (
	largestGCSPart = 16 << 20
	// singleRequest, as a buffer size, turns off resumable uploads.
	singleRequest = -1
)

func (g *gcsBackend) create(ctx context.Context, file Location, memory int64) (draft, error) {
	return g.upload(ctx, &gcsSession{backend: g, file: file, proof: rand.Text()}, memory), nil
}

// upload gives half of memory to the chunk that the SDK sends, and half to the
// two parts that fill meanwhile. GCS takes an object's chunks one at a time.
func (g *gcsBackend) upload(ctx context.Context, u *gcsSession, memory int64) draft {
	size := min(max(memory/4/blockSize, 1)*blockSize, largestGCSPart)
	u.chunkSize = int(2 * size)
	return newUploader(ctx, u, partPlan{size: func(int) int64 { return size }, inFlight: 1, memory: 2 * size})
}

// gcsSession writes an object of one part with a single request, and any other
// as a resumable upload.
type gcsSession struct {
	backend *gcsBackend
	file    Location
	proof   string
	// replaces is the version that must be at file when the upload ends, if any.
	replaces  string
	chunkSize int

	resumable    *blob.Writer
	failingSince atomic.Pointer[time.Time]
}

func (u *gcsSession) send(ctx context.Context, p numberedPart) (err error) {
	if p.isWhole() {
		err = u.sendWhole(ctx, p)
	} else if err = u.sendResumable(ctx, p); err != nil {
		err = u.backend.bucket.explain(err)
		if fault, ok := errors.AsType[transient](err); ok {
			return u.backend.outage(fault)
		}
	}
	if isGone(err) { // The reply to an earlier try may have been lost.
		_, err = u.backend.expect(ctx, u.file, u.proof)
	}
	return err
}

func (u *gcsSession) sendWhole(ctx context.Context, p numberedPart) error {
	return u.backend.retry(ctx, u.file, func(ctx context.Context) error {
		writer, err := u.newWriter(ctx, singleRequest)
		if err != nil {
			return err
		}
		// A part in memory cannot fail to be read, and Close reports a failed write.
		_, _ = copyPart(writer, p)
		return writer.Close()
	})
}

func (u *gcsSession) sendResumable(ctx context.Context, p numberedPart) (err error) {
	if p.number == 1 {
		if u.resumable, err = u.newWriter(ctx, u.chunkSize); err != nil {
			return err
		}
	}
	// After a failed part, the next must not go on to complete the object.
	if err := ctx.Err(); err != nil {
		return err
	}
	u.failingSince.Store(nil)
	if _, err := copyPart(u.resumable, p); err != nil || !p.last {
		return err
	}
	writer := u.resumable
	u.resumable = nil
	return writer.Close()
}

// copyPart hides the writer's ReadFrom, which would allocate a megabyte.
func copyPart(writer io.Writer, p numberedPart) (int64, error) {
	return io.Copy(struct{ io.Writer }{writer}, p.body())
}

func (u *gcsSession) newWriter(ctx context.Context, bufferSize int) (*blob.Writer, error) {
	g := u.backend
	prepare := func(as func(any) bool) error {
		if err := g.exact(u.file.Key, u.replaces)(as); err != nil {
			return err
		}
		var object **storage.ObjectHandle
		if bufferSize != singleRequest && as(&object) {
			*object = (*object).Retryer(storage.WithPolicy(storage.RetryAlways), storage.WithErrorFunc(u.worthRetrying),
				storage.WithBackoff(gax.Backoff{Initial: firstPause, Max: longestPause}))
		}
		var writer *storage.Writer
		as(&writer)
		writer.KMSKeyName, writer.ChunkRetryDeadline = g.kmsKey, g.timing.patience
		return nil
	}
	return g.blob.NewWriter(ctx, blobKey(u.file.Key), &blob.WriterOptions{
		ContentType: contentType, BufferSize: bufferSize, Metadata: map[string]string{proofField: u.proof}, BeforeWrite: prepare,
	})
}

// worthRetrying steers the SDK, which alone can repeat a chunk and would
// otherwise try to start an upload for ever.
func (u *gcsSession) worthRetrying(err error) bool {
	if err == nil {
		return false
	}
	fault, again := errors.AsType[transient](u.backend.explain(err))
	if !again {
		return false
	}
	u.failingSince.CompareAndSwap(nil, new(time.Now()))
	since := u.failingSince.Load()
	return since == nil || time.Since(*since) < u.backend.patienceWith(fault)
}

func (u *gcsSession) finish(context.Context, int64) (string, error) { return u.proof, nil }

func (u *gcsSession) discard(ctx context.Context) error {
	if u.resumable != nil {
		_ = u.resumable.Close() // Its context has ended, so this completes nothing.
	}
	if u.replaces == "" {
		return nil
	}
	return u.backend.revoke(ctx, u.file)
}
