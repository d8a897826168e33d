package store

import (
	"context"
	"errors"
	"io"
	"sync"

	"gocloud.dev/blob"

	"github.com/kubereduce/kubereduce/internal/failure"
)

// source is one version of an object, shared by the streams that read it.
type source struct {
	bucket *bucket
	file   Location
	size   int64

	mu      sync.Mutex
	version string // if the caller gave none, the first that a reply shows
}

// pin returns the version to read, which becomes seen if there is none yet.
func (s *source) pin(seen string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.version == "" {
		s.version = seen
	}
	return s.version
}

// request starts to read a range that is not empty. It checks the reply,
// because some servers ignore a request's conditions.
func (s *source) request(ctx context.Context, offset, length int64) (*blob.Reader, error) {
	body, err := s.bucket.newReader(ctx, s.file, s.pin(""), offset, length)
	if err != nil {
		return nil, err
	}
	switch reply := s.bucket.backend.describe(body.As); {
	case body.Size() != s.size || reply.Version != s.pin(reply.Version):
		err = ErrChanged
	case offset > 0 && !reply.skipped:
		err = failure.Permanent.Errorf("the server does not serve byte ranges of it")
	default:
		return body, nil
	}
	_ = body.Close()
	return nil, err
}

func (s *source) stream(ctx context.Context, offset, length int64) *stream {
	return &stream{ctx: ctx, source: s, offset: offset, end: offset + length}
}

// stream reads a range straight into the caller's buffer. When a connection
// fails, it carries on from the same byte on another.
type stream struct {
	ctx         context.Context
	source      *source
	offset, end int64
	body        *blob.Reader
	err         error
}

func (s *stream) Read(p []byte) (n int, err error) {
	if s.offset == s.end {
		return 0, io.EOF
	}
	if s.err == nil && len(p) > 0 {
		s.err = s.source.bucket.retry(s.ctx, s.source.file, func(ctx context.Context) error {
			n, err = s.readOnce(ctx, p[:min(int64(len(p)), s.end-s.offset)])
			return err
		})
	}
	return n, s.err
}

func (s *stream) readOnce(ctx context.Context, p []byte) (n int, err error) {
	if s.body == nil {
		if s.body, err = s.source.request(ctx, s.offset, s.end-s.offset); err != nil {
			return 0, err
		}
	}
	n, err = s.body.Read(p)
	s.offset += int64(n)
	if err != nil || s.offset == s.end {
		s.hangUp()
	}
	switch {
	case n > 0:
		return n, nil // A lasting error will come again.
	case errors.Is(err, io.EOF):
		return 0, io.ErrUnexpectedEOF
	}
	return 0, err
}

func (s *stream) hangUp() {
	if s.body != nil {
		_ = s.body.Close()
		s.body = nil
	}
}

func (s *stream) Close() error {
	s.hangUp()
	s.err = io.ErrClosedPipe
	return nil
}
