package storetest

import (
	"net/http/httptest"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/kubereduce/kubereduce/internal/store"
)

// MinIO starts the minio program, or skips the test if that is not on PATH.
func MinIO(t testing.TB) Server {
	t.Helper()
	program, err := exec.LookPath("minio")
	if err != nil {
		t.Skip("minio is not on PATH")
	}
	address, home := freeAddress(), t.TempDir()
	command := exec.CommandContext(t.Context(), program, "server", t.TempDir(), "--quiet", "--address", address)
	command.Env = []string{
		"HOME=" + home, "MINIO_ROOT_USER=" + accessKey, "MINIO_ROOT_PASSWORD=" + secretKey,
		"MINIO_UPDATE=off", "MINIO_BROWSER=off", "MINIO_CALLHOME_ENABLE=off",
	}
	logFile, err := os.CreateTemp(home, "log")
	must(t, err)
	defer logFile.Close()
	command.Stdout, command.Stderr = logFile, logFile
	must(t, command.Start())
	t.Cleanup(func() { _ = command.Wait() })

	server := Server{Root: store.Location{Scheme: store.S3, Bucket: bucketName}, Endpoint: "http://" + address}
	once := func(o *s3.Options) { o.RetryMaxAttempts = 1 }
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		_, err := server.S3Client().CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: &server.Root.Bucket}, once)
		if err == nil {
			return server
		}
		if time.Now().After(deadline) {
			output, _ := os.ReadFile(logFile.Name())
			t.Fatalf("minio did not start: %v\n%s", err, output)
		}
	}
}

func freeAddress() string {
	listener := httptest.NewUnstartedServer(nil).Listener
	defer listener.Close()
	return listener.Addr().String()
}
