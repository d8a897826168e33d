package store

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/parallel"
)

const keysPerDelete = 1000

func (s *s3Backend) remove(ctx context.Context, objects []Object) error {
	var bulk []Object
	var batches [][]Object
	for _, object := range objects {
		switch {
		case object.Location.IsRoot(): // DELETE would mean the bucket itself.
		case object.Version == "" && fitsXML(object.Location.Key):
			bulk = append(bulk, object)
		default:
			batches = append(batches, []Object{object})
		}
	}
	batches = slices.AppendSeq(batches, slices.Chunk(bulk, keysPerDelete))
	return parallel.Each(ctx, parallel.Requests, batches, func(ctx context.Context, batch []Object) error {
		return ignoreGone(s.retry(ctx, batch[0].Location, func(ctx context.Context) error {
			if len(batch) == 1 {
				return s.removeOne(ctx, batch[0])
			}
			return s.removeMany(ctx, batch)
		}))
	})
}

func fitsXML(key string) bool {
	return !strings.ContainsFunc(key, func(r rune) bool { return unicode.IsControl(r) || r == 0xFFFE || r == 0xFFFF })
}

// removeOne looks before it deletes a version: not every server honours
// If-Match, and objects with the same bytes share an ETag.
func (s *s3Backend) removeOne(ctx context.Context, object Object) error {
	file := object.Location
	if object.Version != "" {
		now, err := s.head(ctx, file)
		if err != nil {
			return err
		}
		// A listing may have milliseconds, which HEAD lacks.
		if now.Version != object.Version || !object.Modified.IsZero() && now.Modified.Unix() != object.Modified.Unix() {
			return ErrChanged
		}
	}
	input := &s3.DeleteObjectInput{Bucket: &file.Bucket, Key: &file.Key, IfMatch: etagOfVersion(object.Version)}
	_, err := s.client.DeleteObject(ctx, input, s.inRegion)
	if statusOf(err) == http.StatusNotImplemented {
		input.IfMatch = nil
		_, err = s.client.DeleteObject(ctx, input, s.inRegion)
	}
	return err
}

func (s *s3Backend) removeMany(ctx context.Context, objects []Object) error {
	request := &types.Delete{Quiet: aws.Bool(true)}
	for _, object := range objects {
		request.Objects = append(request.Objects, types.ObjectIdentifier{Key: &object.Location.Key})
	}
	// Older servers insist on Content-MD5 here, which the SDK no longer sends.
	reply, err := s.client.DeleteObjects(ctx, &s3.DeleteObjectsInput{Bucket: &s.root.Bucket, Delete: request},
		s.inRegion, s3.WithAPIOptions(smithyhttp.AddContentChecksumMiddleware))
	if err != nil {
		return err
	}
	for _, refusal := range reply.Errors {
		code := aws.ToString(refusal.Code)
		err := fmt.Errorf("%s: %s: %s", aws.ToString(refusal.Key), code, aws.ToString(refusal.Message))
		switch code {
		case "NoSuchKey":
		case "InternalError", "SlowDown", "ServiceUnavailable":
			return transient{error: err}
		default:
			return failure.Usage.Mark(err)
		}
	}
	return nil
}
