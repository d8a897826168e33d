// Coordinator runs MapReduce jobs, and shows their results. See coordinator -help.
package main

import (
	"os"

	"github.com/kubereduce/kubereduce/internal/cli"
	"github.com/kubereduce/kubereduce/internal/interrupt"
	"github.com/kubereduce/kubereduce/internal/runner/kube"
)

func main() { os.Exit(cli.Main(interrupt.Context(), os.Args[1:], kube.Connect)) }
