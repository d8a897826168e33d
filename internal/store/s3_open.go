package store

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/logging"
	gcaws "gocloud.dev/aws"
	"gocloud.dev/blob/s3blob"
)

// defaultRegion suits MinIO. AWS answers with the bucket's own, which we then use.
const defaultRegion = "us-east-1"

// openS3 sends no request. It leaves credentials and profiles to gocloud.
func openS3(b *bucket, opts options) error {
	shared := maps.Clone(opts.values)
	for _, ours := range []string{"accelerate", "endpoint", "idle_timeout", "kmskeyid", "retry_for", "ssetype", "use_path_style"} {
		delete(shared, ours)
	}
	ctx := context.Background()
	config, err := gcaws.V2ConfigFromURLParams(ctx, shared)
	if err != nil {
		return fmt.Errorf("the AWS settings are wrong: %w", err)
	}

	s := &s3Backend{bucket: b, encryption: types.ServerSideEncryption(opts.values.Get("ssetype"))}
	if key := opts.values.Get("kmskeyid"); key != "" {
		s.kmsKey, s.encryption = &key, cmp.Or(s.encryption, types.ServerSideEncryptionAwsKms)
	}
	s.region.Store(cmp.Or(config.Region, defaultRegion))
	s.client = s3.NewFromConfig(config, func(o *s3.Options) { applyS3Options(opts, o) }, s.takeOverRequests(opts))
	if endpoint := s.client.Options().BaseEndpoint; endpoint != nil {
		if err := checkEndpoint(*endpoint); err != nil {
			return fmt.Errorf("AWS_ENDPOINT_URL %w", err)
		}
	}
	b.backend = s
	b.blob, err = s3blob.OpenBucket(ctx, s.client, b.root.Bucket, nil)
	return err
}

func applyS3Options(opts options, o *s3.Options) {
	if endpoint := opts.values.Get("endpoint"); endpoint != "" {
		o.BaseEndpoint = &endpoint
	}
	thirdParty := o.BaseEndpoint != nil
	o.UsePathStyle = opts.flag("use_path_style", thirdParty)
	o.UseAccelerate = opts.flag("accelerate", false)
	// gocloud forgets these two and the checksum options when it assumes a role.
	if opts.flag("dualstack", false) {
		o.EndpointOptions.UseDualStackEndpoint = aws.DualStackEndpointStateEnabled
	}
	if opts.flag("fips", false) {
		o.EndpointOptions.UseFIPSEndpoint = aws.FIPSEndpointStateEnabled
	}
	// Not every S3 server understands the SDK's optional checksums.
	onlyRequired := func(option string) bool {
		value := opts.values.Get(option)
		return value == "when_required" || value == "" && thirdParty
	}
	if onlyRequired("request_checksum_calculation") {
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
	}
	if onlyRequired("response_checksum_validation") {
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	}
}

// takeOverRequests leaves retries, timeouts and messages to this package.
func (s *s3Backend) takeOverRequests(opts options) func(*s3.Options) {
	return func(o *s3.Options) {
		o.Logger = logging.Nop{}
		o.Retryer, o.RetryMaxAttempts = aws.NopRetryer{}, 0
		// The SDK's own client, if it has made one, trusts AWS_CA_BUNDLE.
		client, ok := o.HTTPClient.(*awshttp.BuildableClient)
		if !ok {
			client = awshttp.NewBuildableClient()
		}
		o.HTTPClient = watchdog{s.bucket, client.WithTransportOptions(tuneTransport).Do}
		if !opts.flag("anonymous", false) {
			o.Credentials = markedCredentials{o.Credentials}
		}
	}
}

// markedCredentials lets [s3Backend.explain] tell a failure to get credentials
// from a failure of the store.
type markedCredentials struct{ aws.CredentialsProvider }

type credentialsError struct{ error }

func (e credentialsError) Unwrap() error { return e.error }

func (m markedCredentials) Retrieve(ctx context.Context) (aws.Credentials, error) {
	credentials, err := m.CredentialsProvider.Retrieve(ctx)
	if err != nil {
		err = credentialsError{err}
	}
	return credentials, err
}
