package store

import (
	"context"
	"crypto/rand"
	"io"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/store/osblob"
)

// S3's limits on a multipart upload, and our way to stay within them.
const (
	smallestPart = 5 << 20
	largestPart  = 5 << 30
	mostParts    = 10_000

	partsInFlight    = 4
	largestFirstPart = 16 << 20
	partsPerDoubling = 900
)

// s3PartPlan lets parts grow, since an object's size is not known in advance.
// Even from the smallest part, 10,000 of them hold over 9 TiB.
func s3PartPlan(memory int64) partPlan {
	first := min(max(memory/(partsInFlight+1)/blockSize*blockSize, smallestPart), largestFirstPart)
	return partPlan{
		size:     func(number int) int64 { return min(first<<((number-1)/partsPerDoubling), largestPart) },
		inFlight: partsInFlight,
		memory:   max(memory, smallestPart),
	}
}

func (s *s3Backend) create(ctx context.Context, file Location, memory int64) (draft, error) {
	return newUploader(ctx, s.newSession(file, file.Dir().Join(osblob.TemporaryName())), s3PartPlan(memory)), nil
}

func (s *s3Backend) newSession(file, ticket Location) *s3Session {
	return &s3Session{backend: s, file: file, ticket: ticket, proof: rand.Text()}
}

// s3Session writes an object of one part with a single PUT, and any other as a
// multipart upload. That has a ticket, by which others can abort it if this process dies.
type s3Session struct {
	backend *s3Backend
	file    Location
	ticket  Location
	proof   string

	beginning sync.Once
	beginErr  error
	upload    pendingUpload
}

func (u *s3Session) begun() bool { return u.upload.ID != "" }

// begin starts the multipart upload. It outlasts a cancellation by a moment,
// because an upload whose id we never hear cannot be aborted.
func (u *s3Session) begin(ctx context.Context) error {
	u.beginning.Do(func() {
		s := u.backend
		u.beginErr = s.retry(ctx, u.file, func(ctx context.Context) error {
			ctx, cancel := WithGrace(ctx)
			defer cancel()
			reply, err := s.client.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{
				Bucket: &u.file.Bucket, Key: &u.file.Key,
				ContentType: aws.String(contentType), Metadata: map[string]string{proofField: u.proof},
				ServerSideEncryption: s.encryption, SSEKMSKeyId: s.kmsKey,
			}, s.inRegion)
			if err == nil {
				u.upload = pendingUpload{Key: u.file.Key, ID: aws.ToString(reply.UploadId)}
			}
			return err
		})
		if u.beginErr == nil {
			u.beginErr = u.issueTicket(ctx)
		}
	})
	return u.beginErr
}

func (u *s3Session) send(ctx context.Context, p numberedPart) error {
	s := u.backend
	if p.isWhole() && !u.begun() {
		return u.put(ctx, p, p.size())
	}
	if p.number > mostParts {
		return failure.Permanent.Errorf("it is too large for one S3 object; use more reducers")
	}
	if err := u.begin(ctx); err != nil {
		return err
	}
	return s.retry(ctx, u.file, func(ctx context.Context) error {
		_, err := s.client.UploadPart(ctx, &s3.UploadPartInput{
			Bucket: &u.file.Bucket, Key: &u.file.Key, UploadId: &u.upload.ID,
			PartNumber: aws.Int32(int32(p.number)), Body: p.body(),
		}, s.inRegion)
		return err
	})
}

func (u *s3Session) put(ctx context.Context, body io.ReaderAt, size int64) error {
	s := u.backend
	return s.retry(ctx, u.file, func(ctx context.Context) error {
		_, err := s.client.PutObject(ctx, &s3.PutObjectInput{
			Bucket: &u.file.Bucket, Key: &u.file.Key, Body: io.NewSectionReader(body, 0, size),
			ContentType: aws.String(contentType), Metadata: map[string]string{proofField: u.proof},
			ServerSideEncryption: s.encryption, SSEKMSKeyId: s.kmsKey,
		}, s.inRegion)
		return err
	})
}

func (u *s3Session) finish(ctx context.Context, size int64) (string, error) {
	if !u.begun() {
		return "", nil
	}
	err := u.backend.complete(ctx, u.upload, size)
	if isGone(err) { // The reply to an earlier try may have been lost.
		_, err = u.backend.expect(ctx, u.file, u.proof)
	}
	if err != nil {
		return "", err
	}
	// The file is in place, and a ticket that stays behind revokes nothing.
	_ = u.backend.removeTicket(ctx, u.ticket)
	return u.proof, nil
}

func (u *s3Session) discard(ctx context.Context) error {
	if !u.begun() {
		return nil
	}
	if err := u.backend.abort(ctx, u.upload); err != nil {
		return err // The ticket stays, so that the upload can still be revoked.
	}
	return u.backend.removeTicket(ctx, u.ticket)
}
