package store

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

// pendingUpload is a multipart upload that is not complete, and the content of
// its ticket. A ticket is written once, so no writer can bring a revoked one
// back. The server decides a race between completing and aborting.
type pendingUpload struct {
	Key string `json:"key"`
	ID  string `json:"upload"`
}

func (s *s3Backend) stage(ctx context.Context, final, ticket Location, memory int64) (draft, error) {
	session := s3Staging{s.newSession(final, ticket)}
	if err := session.begin(ctx); err != nil {
		cleanUp(ctx, session.discard)
		return nil, err
	}
	return newUploader(ctx, session, s3PartPlan(memory)), nil
}

// s3Staging is a session that leaves its upload pending.
type s3Staging struct{ *s3Session }

func (u s3Staging) finish(context.Context, int64) (string, error) { return u.proof, nil }

func (u *s3Session) issueTicket(ctx context.Context) error {
	data, err := json.Marshal(u.upload)
	if err != nil {
		return err
	}
	return u.backend.newSession(u.ticket, Location{}).put(ctx, bytes.NewReader(data), int64(len(data)))
}

func (s *s3Backend) publish(ctx context.Context, staged Staged) error {
	upload, err := s.readTicket(ctx, staged.Ticket)
	if err == nil {
		err = s.complete(ctx, upload, staged.Size)
	}
	if isGone(err) {
		_, err = s.expect(ctx, staged.Final, staged.Proof)
	}
	if err != nil {
		return err
	}
	return s.removeTicket(ctx, staged.Ticket)
}

func (s *s3Backend) revoke(ctx context.Context, ticket Location) error {
	upload, err := s.readTicket(ctx, ticket)
	if err == nil {
		err = s.abort(ctx, upload)
	}
	if err := ignoreGone(err); err != nil {
		return err
	}
	return s.removeTicket(ctx, ticket)
}

func (s *s3Backend) readTicket(ctx context.Context, ticket Location) (upload pendingUpload, err error) {
	data, err := s.get(ctx, ticket)
	if err == nil && (json.Unmarshal(data, &upload) != nil || upload.Key == "" || upload.ID == "") {
		err = ErrNotFound // It stands for no upload.
	}
	return upload, err
}

// complete joins the parts that the server holds, if they add up to size.
func (s *s3Backend) complete(ctx context.Context, upload pendingUpload, size int64) error {
	// Each try lists the parts again: some servers complete an upload twice.
	return s.retry(ctx, Location{}, func(ctx context.Context) error {
		parts, total, err := s.listParts(ctx, upload)
		if err != nil {
			return err
		}
		if total != size {
			return ErrChanged
		}
		_, err = s.client.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
			Bucket: &s.root.Bucket, Key: &upload.Key, UploadId: &upload.ID,
			MultipartUpload: &types.CompletedMultipartUpload{Parts: parts},
		}, s.inRegion)
		if err != nil && !isTransient(s.explain(err)) {
			// An upload aborted at this moment is refused in more ways than one.
			if _, _, listErr := s.listParts(ctx, upload); listErr != nil {
				return listErr
			}
		}
		return err
	})
}

func (s *s3Backend) listParts(ctx context.Context, upload pendingUpload) (parts []types.CompletedPart, total int64, err error) {
	pages := s3.NewListPartsPaginator(s.client, &s3.ListPartsInput{Bucket: &s.root.Bucket, Key: &upload.Key, UploadId: &upload.ID})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx, s.inRegion)
		if err != nil {
			return nil, 0, err
		}
		for _, p := range page.Parts {
			parts = append(parts, types.CompletedPart{PartNumber: p.PartNumber, ETag: p.ETag})
			total += aws.ToInt64(p.Size)
		}
	}
	slices.SortFunc(parts, func(a, b types.CompletedPart) int { return cmp.Compare(*a.PartNumber, *b.PartNumber) })
	return parts, total, nil
}

func (s *s3Backend) abort(ctx context.Context, upload pendingUpload) error {
	return ignoreGone(s.retry(ctx, Location{}, func(ctx context.Context) error {
		_, err := s.client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{
			Bucket: &s.root.Bucket, Key: &upload.Key, UploadId: &upload.ID,
		}, s.inRegion)
		return err
	}))
}
