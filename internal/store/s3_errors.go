package store

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/kubereduce/kubereduce/internal/failure"
)

// statusOf returns the HTTP status in an SDK error, or 0 if there was no reply.
func statusOf(err error) int {
	if reply, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		return reply.HTTPStatusCode()
	}
	return 0
}

func (s *s3Backend) explain(err error) error {
	if cause, ok := errors.AsType[credentialsError](err); ok {
		return s.explainCredentials(cause)
	}
	reply, sent := errors.AsType[*smithyhttp.ResponseError](err)
	if operation, ok := errors.AsType[*smithy.OperationError](err); ok && !sent {
		return failure.Usage.Errorf("the bucket's name or options are wrong: %w", operation.Err)
	}
	if statusOf(err) < http.StatusMultipleChoices {
		return explainNetwork(err)
	}

	var code, words string
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		code, words = api.ErrorCode(), api.ErrorCode()+": "+api.ErrorMessage()
	}
	status := reply.HTTPStatusCode()
	if status == http.StatusMovedPermanently || code == "AuthorizationHeaderMalformed" || code == "IllegalLocationConstraintException" {
		return s.followRegion(code, reply.Response.Header.Get("X-Amz-Bucket-Region"))
	}
	switch code {
	case "NoSuchBucket":
		return errNoBucket
	case "InvalidAccessKeyId", "SignatureDoesNotMatch", "InvalidToken", "InvalidTokenId", "ExpiredToken":
		return errBadCredentials(errors.New(code))
	case "RequestTimeout", "IncompleteBody", "BadDigest", "OperationAborted", "ConditionalRequestConflict":
		return transient{error: errors.New(words)}
	}
	return explainStatus(status, words)
}

func (s *s3Backend) followRegion(code, region string) error {
	if region == "" {
		return failure.Usage.Errorf("the bucket seems not to be in region %s (%s); set AWS_REGION, or -bucket 's3://%s?region=...'",
			s.region.Load(), code, s.root.Bucket)
	}
	s.region.Store(region)
	return transient{error: fmt.Errorf("%s, with the bucket in region %s", code, region)}
}

func (s *s3Backend) explainCredentials(cause credentialsError) error {
	throttled := retry.IsErrorThrottles(retry.DefaultThrottles).IsErrorThrottle(cause).Bool()
	if s.exists.Load() || throttled || statusOf(cause) >= http.StatusInternalServerError {
		return transient{error: fmt.Errorf("getting AWS credentials: %w", cause)}
	}
	return failure.Usage.Errorf("there are no AWS credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, "+
		"or -bucket 's3://%s?anonymous=true' for public data (%s)", s.root.Bucket, cause.Error())
}
