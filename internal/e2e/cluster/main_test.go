//go:build cluster

// Package cluster_test runs the chart and the built programs on a real cluster,
// each test in a namespace of its own. docs/kubernetes.md lists its variables.
package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kelseyhightower/envconfig"
	batchclient "k8s.io/client-go/kubernetes/typed/batch/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// settings come from KUBEREDUCE_TEST_ variables.
var settings struct {
	// Kubeconfig has no default, so that no test ever lands on a cluster in real use.
	Kubeconfig string `required:"true"`
	// Bucket is on the server at AWS_ENDPOINT_URL, which pods must reach too.
	Bucket     string `required:"true"`
	Image      string `default:"kubereduce:dev"`
	OtherImage string `default:"busybox:1.37" split_words:"true"`
	// Data is a folder of real airline files.
	Data      string
	ChaosRuns int    `default:"1" split_words:"true"`
	ChaosSeed uint64 `default:"1" split_words:"true"`
}

var storeVariables = []string{"AWS_ENDPOINT_URL", "AWS_REGION", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_EC2_METADATA_DISABLED"}

var (
	config *rest.Config
	core   *coreclient.CoreV1Client
	batch  *batchclient.BatchV1Client
	// bin holds programs for this machine under host, and for the cluster's nodes under linux.
	bin string
)

const (
	chart   = "charts/kubereduce"
	flights = "examples/flights.csv"
)

func TestMain(m *testing.M) {
	if err := setUp(); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(bin)
	m.Run()
}

func setUp() (err error) {
	if err := envconfig.Process("KUBEREDUCE_TEST", &settings); err != nil {
		return err
	}
	if err := errors.Join(os.Setenv("KUBECONFIG", settings.Kubeconfig), os.Setenv("AWS_EC2_METADATA_DISABLED", "true")); err != nil {
		return err
	}
	for _, name := range storeVariables {
		if os.Getenv(name) == "" {
			return fmt.Errorf("set %s for the test bucket's server", name)
		}
	}
	if config, err = clientcmd.BuildConfigFromFlags("", settings.Kubeconfig); err != nil {
		return err
	}
	config.QPS = -1
	core, batch = coreclient.NewForConfigOrDie(config), batchclient.NewForConfigOrDie(config)

	// Commands are typed as the docs give them, from the root of the repository.
	if err := os.Chdir("../../.."); err != nil {
		return err
	}
	if bin, err = os.MkdirTemp("", "kubereduce-cluster-test"); err != nil {
		return err
	}
	return errors.Join(build("host", "./cmd/coordinator"), build("host", "./examples/join"), build("linux", "./examples/join", "GOOS=linux"))
}

// build uses the image's flags, so that both builds share a cache.
func build(folder, program string, env ...string) error {
	cmd := exec.CommandContext(context.Background(), "go", "build", "-trimpath", "-tags=disable_grpc_modules,grpcnotrace", "-ldflags=-s -w", "-o", bin+"/"+folder+"/", program)
	cmd.Env = append(append(os.Environ(), "CGO_ENABLED=0"), env...)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build %s: %w\n%s", program, err, out)
	}
	return nil
}

func coordinator() string { return filepath.Join(bin, "host", "coordinator") }

func imageValues() string {
	colon := strings.LastIndexByte(settings.Image, ':')
	return "--set=image.repository=" + settings.Image[:colon] + ",image.tag=" + settings.Image[colon+1:]
}
