package store_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"cloud.google.com/go/storage"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/store"
	"github.com/kubereduce/kubereduce/internal/store/storetest"
	"github.com/kubereduce/kubereduce/internal/store/storetest/proxy"
)

// refusesAll checks each way in, with a store that has not seen the bucket yet.
func refusesAll(t *testing.T, newStore func() store.Store, file store.Location, words string) {
	t.Helper()
	fresh := func() rig { return rig{T: t, Store: newStore()} }
	ctx := t.Context()
	for _, err := range []error{
		errorOf(fresh().Stat(ctx, file)),
		errorOf(fresh().Get(ctx, file)),
		errorOf(fresh().List(ctx, file, "")),
		errorOf(fresh().read(store.Object{Location: file, Size: 1}, store.Range{Length: 1})),
		errorOf(fresh().Stage(ctx, file, file.Dir().Join("ticket"), mib)),
		fresh().Put(ctx, file, nil),
		fresh().Delete(ctx, store.Object{Location: file}),
	} {
		fresh().fails(err, failure.Usage, words)
		if err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("a secret is in %v", err)
		}
	}
}

func mock(t *testing.T, scheme string, handler http.HandlerFunc) storetest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return storetest.Server{Root: store.Location{Scheme: scheme, Bucket: "mock"}, Endpoint: server.URL}
}

func TestMissingBucket(t *testing.T) {
	onEachKind(t, bucketKinds, func(t *testing.T, server storetest.Server) {
		server.Root.Bucket = "absent"
		refusesAll(t, func() store.Store { return server.Store(t) }, server.Root.Join("file"), "the bucket does not exist")
	})
}

func TestCredentials(t *testing.T) {
	server := storetest.MinIO(t)
	file := server.Root.Join("file")
	with := func(id, secret string, options ...string) func() store.Store {
		return func() store.Store {
			s := server.Store(t, options...)
			if id != "" {
				t.Setenv("AWS_ACCESS_KEY_ID", id)
			}
			t.Setenv("AWS_SECRET_ACCESS_KEY", secret)
			return s
		}
	}
	refusesAll(t, with("", "hunter2"), file, "the credentials are wrong")
	refusesAll(t, with("stranger", "hunter2"), file, "the credentials are wrong")
	refusesAll(t, with("", ""), file, "there are no AWS credentials")
	refusesAll(t, with("", "", "anonymous=true"), file, "access denied")
}

func TestRefusalIsNotAMissingFile(t *testing.T) {
	for _, scheme := range []string{store.S3, store.GCS} {
		server := mock(t, scheme, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })
		refusesAll(t, func() store.Store { return server.Store(t) }, server.Root.Join("file"), "access denied")
	}
}

func TestUnreachableEndpoint(t *testing.T) {
	// A wrong address is reported long before even a long retry_for is up.
	for kind, option := range map[string]string{"fake-gcs": "retry_for=100ms", "gofakes3": "retry_for=1h"} {
		r, p := newRig(t, storetest.Kinds[kind](t)).behind(proxy.Config{}, option)
		p.Close()
		r.fails(errorOf(r.List(t.Context(), r.dir, "")), failure.Outage, "cannot be reached")
	}
}

func TestWrongEndpoint(t *testing.T) {
	server := storetest.S3(t)
	r := newRig(t, server)
	t.Setenv("AWS_ENDPOINT_URL", strings.TrimPrefix(server.Endpoint, "http://"))
	r.fails(errorOf(r.Get(t.Context(), r.dir)), failure.Usage, "AWS_ENDPOINT_URL must be http://")

	r = newRig(t, server, "endpoint="+strings.Replace(server.Endpoint, "http", "https", 1))
	r.fails(errorOf(r.Get(t.Context(), r.dir)), failure.Usage, "does not speak HTTPS")
}

func TestBucketInAnotherRegion(t *testing.T) {
	for _, told := range []string{"eu-west-1", ""} {
		r := newRig(t, mock(t, store.S3, func(w http.ResponseWriter, r *http.Request) {
			if !strings.Contains(r.Header.Get("Authorization"), "/eu-west-1/") {
				w.Header().Set("X-Amz-Bucket-Region", told)
				w.WriteHeader(http.StatusMovedPermanently)
			}
		}))
		if _, err := r.Get(t.Context(), r.dir); told != "" {
			r.ok(err)
		} else {
			r.fails(err, failure.Usage, "set AWS_REGION")
		}
	}
}

func TestKMSKeyGoesWithEveryNewObject(t *testing.T) {
	var writes atomic.Int32
	r, _ := newRig(t, storetest.S3(t)).behind(proxy.Config{Choose: func(r *http.Request) proxy.Fault {
		if r.URL.Query().Has("uploadId") {
			return proxy.None
		}
		writes.Add(1)
		if r.Header.Get("X-Amz-Server-Side-Encryption") != "aws:kms" || r.Header.Get("X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id") != "alias/k" {
			t.Errorf("%s %s has headers %v", r.Method, r.URL, r.Header)
		}
		return proxy.None
	}}, "kmskeyid=alias/k")
	r.stage("part", "ticket", nil)
	if writes.Load() != 2 {
		t.Errorf("saw %d writes, want the upload and its ticket", writes.Load())
	}
}

// AWS itself gets the SDK's checksums, which an endpoint turns off.
func TestChecksums(t *testing.T) {
	lifeOfAJob(newRig(t, storetest.MinIO(t), "request_checksum_calculation=when_supported", "response_checksum_validation=when_supported"), noise)
}

func TestBadOptions(t *testing.T) {
	for text, words := range map[string]string{
		"s3://b?regoin=hunter2":               `"regoin" is unknown; use accelerate`,
		"gs://b?region=x":                     `"region" is unknown`,
		"s3://b?anonymous=hunter2":            "true or false",
		"s3://b?retry_for=5":                  "a time",
		"s3://b?endpoint=minio:9000":          "must be http://",
		"s3://b?endpoint=http://a:hunter2@c/": "no credentials",
		"s3://a:hunter2@b":                    "no path or credentials",
		"s3://b/path":                         "no path",
		"name":                                "s3://NAME",
	} {
		_, err := store.New([]string{text})
		if failure.KindOf(err) != failure.Usage || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("New(%q) fails with %v, want a usage error with %q and no secret", text, err, words)
		}
	}
}

// putWithSDK writes an object as another program would.
func (r rig) putWithSDK(name, encoding string, data []byte) {
	bucket, key := r.dir.Bucket, r.dir.Key+"/"+name
	if r.dir.Scheme == store.S3 {
		input := &s3.PutObjectInput{Bucket: &bucket, Key: &key, Body: bytes.NewReader(data), ContentEncoding: &encoding}
		r.ok(errorOf(r.server.S3Client().PutObject(r.Context(), input)))
		return
	}
	client, err := storage.NewClient(r.Context())
	r.ok(err)
	w := client.Bucket(bucket).Object(key).NewWriter(r.Context())
	w.ContentEncoding = encoding
	r.write(w, data)
	r.ok(w.Close())
}

func TestObjectsOfOtherPrograms(t *testing.T) {
	onEachKind(t, []string{"fake-gcs", "minio"}, func(t *testing.T, server storetest.Server) {
		r := newRig(t, server)
		var zipped bytes.Buffer
		w := gzip.NewWriter(&zipped)
		r.write(w, make([]byte, 10_000))
		r.ok(w.Close())
		r.putWithSDK("zipped", "gzip", zipped.Bytes())
		r.putWithSDK("marked/", "", nil)
		r.putWithSDK("__0x41__\x01", "", []byte("verbatim"))

		r.hasFiles("__0x41__\x01", "zipped")
		r.holds("__0x41__\x01", []byte("verbatim"))
		r.holds("zipped", zipped.Bytes())
		object := r.stat("zipped")
		got, err := store.ReadAll(t.Context(), r.Store, object, 3, 5)
		r.ok(err)
		if r.same(got, zipped.Bytes()[3:8]); !object.Gzipped {
			t.Errorf("%+v is not marked as gzipped", object)
		}
		r.ok(r.RemoveAll(t.Context(), r.dir))
		r.lists("", "")
	})
}

func TestListingsOfManyPages(t *testing.T) {
	onEachKind(t, []string{"files", "fake-gcs", "gofakes3"}, func(t *testing.T, server storetest.Server) {
		r := newRig(t, server)
		var want []string
		for i := range 1010 {
			want = append(want, fmt.Sprintf("%04d", i))
			r.ok(r.Put(t.Context(), r.dir.Join(want[i]), nil))
		}
		r.lists("", "", want...)
		r.ok(r.RemoveAll(t.Context(), r.dir))
		r.hasFiles()
	})
}

func TestUploadOfADeadWriterCanBeAborted(t *testing.T) {
	onEachKind(t, []string{"gofakes3", "minio"}, func(t *testing.T, server storetest.Server) {
		r := newRig(t, server)
		r.ok(r.create("done", noise, 0).Commit())
		for _, abort := range []func(context.Context, store.Location) error{r.AbortUploads, r.RemoveAll} {
			r.create("deep/unfinished", noise, 0) // never committed or aborted
			r.hasFiles("done")
			if pending := server.PendingUploads(t); len(pending) != 1 {
				t.Fatalf("the pending uploads are %q, want one", pending)
			}
			r.ok(abort(t.Context(), r.dir.Join("deep")))
			r.hasOnly("done")
		}
		raw, err := server.S3Client().ListObjectsV2(t.Context(), &s3.ListObjectsV2Input{Bucket: &server.Root.Bucket})
		if r.ok(err); len(raw.Contents) != 1 {
			t.Errorf("the bucket holds %d objects, so a ticket is left", len(raw.Contents))
		}
	})
}

func TestDeleteTellsEmptyFilesApartByDate(t *testing.T) {
	r := newRig(t, storetest.S3(t))
	older := r.put("_SUCCESS", nil)
	older.Modified = older.Modified.Add(-time.Second)
	r.ok(r.Delete(t.Context(), older))
	listed, err := r.List(t.Context(), r.dir, "")
	r.ok(err)
	r.hasFiles("_SUCCESS")
	r.ok(r.Delete(t.Context(), listed...))
	r.hasFiles()
}
