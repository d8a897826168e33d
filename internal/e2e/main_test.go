// Package e2e tests the built programs on the local runner. Its subfolders
// test the other commands, faults, the chart and a real cluster.
package e2e

import (
	"testing"

	"github.com/kubereduce/kubereduce/internal/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m, "./examples/join", "./internal/e2e/testdata/unruly") }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got  %.500q\nwant %.500q", got, want)
	}
}
