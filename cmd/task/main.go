// Task is the program in task pods. A coordinator starts it; people do not.
//
// "task install DEST" copies it to DEST, so that an init container can supply it to any image.
package main

import (
	"context"
	"fmt"
	"os"

	// A user's own task image may have no certificates with which to reach a bucket.
	_ "golang.org/x/crypto/x509roots/fallback"

	"github.com/kubereduce/kubereduce/internal/jobs"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/task"
)

func main() {
	switch {
	case len(os.Args) == 3 && os.Args[1] == "install":
		if err := install(os.Args[2]); err != nil {
			fmt.Fprintln(os.Stderr, "task install:", err)
			os.Exit(1)
		}
	case protocol.IsAssigned():
		os.Exit(task.Main(context.Background(), jobs.BuiltIn...))
	default:
		fmt.Fprintln(os.Stderr, "This program runs the tasks that a coordinator gives it. Start a job with: coordinator run")
		os.Exit(2)
	}
}

func install(destination string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	program, err := os.ReadFile(self)
	if err != nil {
		return err
	}
	return os.WriteFile(destination, program, 0o755)
}
