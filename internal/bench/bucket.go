package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/store/storetest"
	"github.com/kubereduce/kubereduce/internal/store/storetest/proxy"
)

const bucketName = "bench"

// distant is about how S3 behaves within a region.
var distant = proxy.Config{Latency: 30 * time.Millisecond, BytesPerSecond: 80e6}

var errNoMinIO = errors.New("minio is not on PATH")

// bucket is a MinIO server of one workload's own, and a proxy that makes it distant.
type bucket struct {
	proxy *proxy.Proxy
	// direct runs an untimed command that goes around the proxy.
	direct func(command string) error
	// out is the local copy of the output.
	out  string
	stop func()
}

// startBucket returns a bucket that holds the site's input.
func (b *bench) startBucket(ctx context.Context, at site) (*bucket, error) {
	if err := b.clear(at); err != nil {
		return nil, err
	}
	server, stopServer, err := startMinIO(ctx, b.path(at.scratch))
	if err != nil {
		return nil, err
	}
	front, err := proxy.Start(server.Endpoint, distant)
	if err != nil {
		stopServer()
		return nil, err
	}
	k := &bucket{proxy: front, out: b.path(at.out()), stop: func() { front.Close(); stopServer() }}
	k.direct = func(command string) error {
		_, err := b.measure(ctx, at, command, false, server.Env())
		return err
	}
	if err := k.direct("coordinator fs -put {in} s3://" + bucketName + "/{in}"); err != nil {
		k.stop()
		return nil, err
	}
	return k, nil
}

// observe makes a run through the proxy, and moves its output from the bucket to the local folder.
func (k *bucket) observe(measure func(env ...string) (usage, error)) (usage, error) {
	k.proxy.Configure(distant)
	used, err := measure(storetest.Server{Endpoint: k.proxy.URL}.Env()...)
	if err != nil {
		return used, err
	}
	used.requests = k.proxy.Counts().Requests
	if err := k.direct(fmt.Sprintf("rmdir {out} && coordinator fs -get %s {out} && coordinator fs -rm -r %[1]s", "s3://"+bucketName+"/{out}")); err != nil {
		return used, err
	}
	used.attempts, err = readAttempts(os.DirFS(k.out))
	return used, err
}

func readAttempts(output fs.FS) ([]protocol.Attempt, error) {
	names, _ := fs.Glob(output, "_logs/*/run.json")
	if len(names) != 1 {
		return nil, fmt.Errorf("the output has %d records of runs, not one", len(names))
	}
	var record protocol.Record
	data, err := fs.ReadFile(output, names[0])
	if err == nil {
		err = json.Unmarshal(data, &record)
	}
	return record.Attempts, err
}

// startMinIO serves an empty bucket on loopback, from a new folder in parent.
func startMinIO(ctx context.Context, parent string) (server storetest.Server, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return server, nil, err
	}
	address := listener.Addr().String()
	listener.Close()
	server.Endpoint = "http://" + address
	client := server.S3Client()
	keys, err := client.Options().Credentials.Retrieve(ctx)
	if err != nil {
		return server, nil, err
	}
	home, err := os.MkdirTemp(parent, "minio-")
	if err != nil {
		return server, nil, err
	}

	ctx, cancel := context.WithCancel(ctx)
	minio := exec.CommandContext(ctx, "minio", "server", home+"/data", "--quiet", "--address", address)
	minio.Env = []string{
		"HOME=" + home, "MINIO_ROOT_USER=" + keys.AccessKeyID, "MINIO_ROOT_PASSWORD=" + keys.SecretAccessKey,
		"MINIO_UPDATE=off", "MINIO_BROWSER=off", "MINIO_CALLHOME_ENABLE=off",
	}
	ended := make(chan error, 1)
	go func() {
		_, err := output(minio)
		ended <- errors.Join(err, os.RemoveAll(home))
		cancel()
	}()
	stop = func() { cancel(); <-ended }

	for deadline := time.Now().Add(time.Minute); ctx.Err() == nil && time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		once := func(o *s3.Options) { o.RetryMaxAttempts = 1 }
		if _, err = client.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: new(bucketName)}, once); err == nil {
			return server, stop, nil
		}
	}
	cancel()
	return server, nil, fmt.Errorf("minio did not start: %w", errors.Join(err, <-ended))
}
