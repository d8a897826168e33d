package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"

	"cloud.google.com/go/auth"
	"cloud.google.com/go/auth/credentials"
	"cloud.google.com/go/auth/httptransport"
	"cloud.google.com/go/storage"
	"gocloud.dev/blob"
	"gocloud.dev/blob/gcsblob"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"

	"github.com/kubereduce/kubereduce/internal/parallel"
)

// gcsBackend is the backend of Google Cloud Storage. An object's version is its generation.
type gcsBackend struct {
	*bucket
	handle *storage.BucketHandle
	kmsKey string
}

// openGCS builds its own client. gocloud's looks for credentials even for
// anonymous access, and reports their absence on standard output.
func openGCS(b *bucket, opts options) error {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	tuneTransport(transport)
	httpClient := &http.Client{Transport: watchdog{b, transport.RoundTrip}}
	if !opts.flag("anonymous", false) && os.Getenv("STORAGE_EMULATOR_HOST") == "" {
		found, err := credentials.DetectDefault(&credentials.DetectOptions{Scopes: []string{storage.ScopeReadWrite}})
		if err != nil {
			return fmt.Errorf("there are no Google credentials; set GOOGLE_APPLICATION_CREDENTIALS, "+
				"or -bucket 'gs://%s?anonymous=true' for public data (%w)", b.root.Bucket, err)
		}
		if err := httptransport.AddAuthorizationMiddleware(httpClient, found); err != nil {
			return err
		}
	}

	// httpClient authenticates, so the SDK need not look for credentials again.
	settings := []option.ClientOption{option.WithHTTPClient(httpClient), option.WithoutAuthentication()}
	if endpoint := opts.values.Get("endpoint"); endpoint != "" {
		settings = append(settings, option.WithEndpoint(strings.TrimSuffix(endpoint, "/")+"/storage/v1/"))
	}
	ctx := context.Background()
	client, err := storage.NewClient(ctx, settings...)
	if err != nil {
		return err
	}
	client.SetRetry(storage.WithPolicy(storage.RetryNever))
	b.backend = &gcsBackend{bucket: b, handle: client.Bucket(b.root.Bucket), kmsKey: opts.values.Get("kmskeyid")}
	b.blob, err = gcsblob.OpenBucket(ctx, nil, b.root.Bucket, &gcsblob.Options{Client: client})
	return err
}

// noVersion is the version of an object that does not exist.
const noVersion = "0"

func versionOfGeneration(generation int64) string { return strconv.FormatInt(generation, 10) }

// object makes version a condition rather than an address. Where old versions
// are kept, an address would still reach one that has been replaced or revoked.
func (g *gcsBackend) object(key, version string) (*storage.ObjectHandle, error) {
	object := g.handle.Object(key).ReadCompressed(true)
	if version == "" {
		return object, nil
	}
	generation, err := strconv.ParseInt(version, 10, 64)
	if err != nil {
		return nil, ErrChanged
	}
	return object.If(storage.Conditions{GenerationMatch: generation, DoesNotExist: version == noVersion}), nil
}

func (g *gcsBackend) exact(key, version string) hook {
	return func(as func(any) bool) (err error) {
		var (
			object **storage.ObjectHandle
			query  *storage.Query
		)
		switch {
		case as(&object):
			*object, err = g.object(key, version)
		case as(&query):
			query.Prefix = key
			err = query.SetAttrSelection([]string{"Name", "Size", "Generation", "Updated", "ContentEncoding"})
		}
		return err
	}
}

func (*gcsBackend) describe(as func(any) bool) (found entry) {
	var (
		reader *storage.Reader
		attrs  storage.ObjectAttrs
	)
	switch {
	case as(&reader):
		found.Version, found.skipped = versionOfGeneration(reader.Attrs.Generation), reader.Attrs.StartOffset > 0
	case as(&attrs):
		found = entryOfAttrs(&attrs)
	}
	return found
}

func entryOfAttrs(attrs *storage.ObjectAttrs) entry {
	if attrs.Prefix != "" {
		return entry{Object: Object{Location: Location{Key: attrs.Prefix}}}
	}
	object := Object{
		Location: Location{Key: attrs.Name},
		Size:     attrs.Size,
		Version:  versionOfGeneration(attrs.Generation),
		Gzipped:  attrs.ContentEncoding == "gzip",
		Modified: attrs.Updated,
	}
	return entry{Object: object, proof: attrs.Metadata[proofField]}
}

func (g *gcsBackend) head(ctx context.Context, file Location) (entry, error) {
	attrs, err := g.handle.Object(file.Key).Attrs(ctx)
	if err != nil {
		return entry{}, err
	}
	return entryOfAttrs(attrs), nil
}

// explain goes by the HTTP status, because gocloud calls a refusal NotFound.
func (*gcsBackend) explain(err error) error {
	if errors.Is(err, storage.ErrBucketNotExist) {
		return errNoBucket
	}
	if errors.Is(err, storage.ErrObjectNotExist) {
		return ErrNotFound
	}
	if reply, ok := errors.AsType[*googleapi.Error](err); ok {
		return explainStatus(reply.Code, cmp.Or(reply.Message, reply.Body))
	}
	if refusal, ok := errors.AsType[*auth.Error](err); ok && refusal.Response != nil && !refusal.Temporary() {
		return errBadCredentials(fmt.Errorf("HTTP %d for a token", refusal.Response.StatusCode))
	}
	return explainNetwork(err)
}

func (g *gcsBackend) remove(ctx context.Context, objects []Object) error {
	return parallel.Each(ctx, parallel.Requests, objects, func(ctx context.Context, object Object) error {
		file := object.Location
		if file.IsRoot() {
			return nil
		}
		return ignoreGone(g.retry(ctx, file, func(ctx context.Context) error {
			return g.blob.DeleteWithOptions(ctx, blobKey(file.Key), &blob.DeleteOptions{BeforeDelete: g.exact(file.Key, object.Version)})
		}))
	})
}
