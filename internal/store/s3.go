package store

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/middleware"
)

// proofField is the metadata field that holds an object's proof, a random text.
const proofField = "kubereduce-proof"

// s3Backend is the backend of S3 and the servers that speak its protocol. An
// object's version is its ETag.
type s3Backend struct {
	*bucket
	client     *s3.Client
	region     atomic.Value // a string
	encryption types.ServerSideEncryption
	kmsKey     *string
}

// inRegion is an option of every request, since a reply may correct the region.
func (s *s3Backend) inRegion(o *s3.Options) { o.Region = s.region.Load().(string) }

func versionOfETag(etag *string) string { return strings.Trim(aws.ToString(etag), `"`) }

func etagOfVersion(version string) *string {
	if version == "" {
		return nil
	}
	return aws.String(`"` + version + `"`)
}

func (s *s3Backend) exact(key, version string) hook {
	return func(as func(any) bool) error {
		var (
			options *[]func(*s3.Options)
			get     *s3.GetObjectInput
			list    *s3.ListObjectsV2Input
		)
		as(&options)
		*options = append(*options, s.inRegion)
		switch {
		case as(&get):
			get.Key, get.IfMatch = &key, etagOfVersion(version)
		case as(&list):
			// XML cannot carry every character of a key.
			list.Prefix, list.EncodingType = &key, types.EncodingTypeUrl
			*options = append(*options, s3.WithAPIOptions(addKeyDecoder))
		}
		return nil
	}
}

// addKeyDecoder decodes the keys in a listing, if the server did encode them.
func addKeyDecoder(stack *middleware.Stack) error {
	decode := func(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
		out, metadata, err := next.HandleInitialize(ctx, in)
		if page, ok := out.Result.(*s3.ListObjectsV2Output); ok && page.EncodingType == types.EncodingTypeUrl {
			for _, object := range page.Contents {
				err = cmp.Or(err, decodeKey(object.Key))
			}
			for _, folder := range page.CommonPrefixes {
				err = cmp.Or(err, decodeKey(folder.Prefix))
			}
		}
		return out, metadata, err
	}
	return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("DecodeKeys", decode), middleware.Before)
}

func decodeKey(key *string) (err error) {
	*key, err = url.QueryUnescape(*key)
	return err
}

func (*s3Backend) describe(as func(any) bool) (found entry) {
	var (
		reply  s3.GetObjectOutput
		object types.Object
		folder types.CommonPrefix
	)
	switch {
	case as(&reply):
		found.Version = versionOfETag(reply.ETag)
		found.skipped = reply.ContentRange != nil && !strings.HasPrefix(*reply.ContentRange, "bytes 0-")
	case as(&object):
		found.Location.Key, found.Version = aws.ToString(object.Key), versionOfETag(object.ETag)
	case as(&folder):
		found.Location.Key = aws.ToString(folder.Prefix)
	}
	return found
}

func (s *s3Backend) head(ctx context.Context, file Location) (entry, error) {
	reply, err := s.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &file.Bucket, Key: &file.Key}, s.inRegion)
	if status := statusOf(err); status == http.StatusBadRequest || status == http.StatusForbidden {
		return entry{}, s.askWhy(ctx, file, err)
	} else if err != nil {
		return entry{}, err
	}
	object := Object{
		Size:     aws.ToInt64(reply.ContentLength),
		Version:  versionOfETag(reply.ETag),
		Gzipped:  aws.ToString(reply.ContentEncoding) == "gzip",
		Modified: aws.ToTime(reply.LastModified),
	}
	return entry{Object: object, proof: reply.Metadata[proofField]}, nil
}

// askWhy repeats a refused HEAD as a GET, whose reply has room for a reason.
func (s *s3Backend) askWhy(ctx context.Context, file Location, refusal error) error {
	reader, err := s.newReader(ctx, file, "", 0, -1)
	if err != nil {
		return err
	}
	_ = reader.Close()
	return transient{error: refusal} // Another request has corrected the region meanwhile.
}
