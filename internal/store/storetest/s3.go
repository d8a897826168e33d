package storetest

import (
	"errors"
	"net/http"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"github.com/kubereduce/kubereduce/internal/store"
)

// S3 starts gofakes3 in this process. It checks no credentials and ignores If-Match.
func S3(t testing.TB) Server {
	t.Helper()
	backend := s3mem.New()
	must(t, backend.CreateBucket(bucketName))
	handler := acceptEmptyParts(gofakes3.New(backend).Server())
	return Server{Root: store.Location{Scheme: store.S3, Bucket: bucketName}, Endpoint: serve(t, handler)}
}

// acceptEmptyParts stands in for S3, where an empty upload has one empty part.
// gofakes3 refuses that part and wants none, so it is only asked whether the
// upload exists.
func acceptEmptyParts(fake http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPut && r.URL.Query().Has("partNumber") && r.ContentLength == 0 {
			r.Method = http.MethodGet
		}
		fake.ServeHTTP(w, r)
	})
}

// S3Client returns a client for what a store cannot do or see.
func (s Server) S3Client() *s3.Client {
	return s3.New(s3.Options{
		BaseEndpoint: &s.Endpoint,
		UsePathStyle: true,
		Region:       "us-east-1",
		Credentials:  credentials.NewStaticCredentialsProvider(accessKey, secretKey, ""),
	})
}

// PendingUploads returns the key of each multipart upload that is neither
// complete nor aborted. Only S3 has any.
func (s Server) PendingUploads(t testing.TB) (keys []string) {
	t.Helper()
	if s.Root.Scheme != store.S3 {
		return nil
	}
	reply, err := s.S3Client().ListMultipartUploads(t.Context(), &s3.ListMultipartUploadsInput{Bucket: &s.Root.Bucket})
	if api, ok := errors.AsType[smithy.APIError](err); ok && api.ErrorCode() == "NoSuchUpload" {
		return nil // gofakes3 says so of a bucket that has never had one.
	}
	must(t, err)
	for _, upload := range reply.Uploads {
		keys = append(keys, aws.ToString(upload.Key))
	}
	return keys
}
