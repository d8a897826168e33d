// Unruly holds jobs that treat the process as their own, as Go programs often do.
package main

import (
	"log"
	"os"

	"github.com/kubereduce/kubereduce/mr"
)

func main() {
	mr.Main(
		quitter("fatal", func() { log.Print("looking"); log.Fatalf("no %s", "table") }),
		quitter("exit", func() { os.Exit(3) }),
		mr.Define("global", func(*mr.Conf) (mr.Job[int], error) { return mr.Job[int]{Map: countCalls}, nil }),
	)
}

var calls int

func countCalls(_ *mr.Task, _ *mr.Split, out *mr.Emitter[int]) error {
	calls++
	out.EmitString("calls"+os.Getenv("MARK"), calls)
	return os.Setenv("MARK", "!")
}

func quitter(name string, quit func()) mr.Definition {
	return mr.Define(name, func(*mr.Conf) (mr.Job[int], error) {
		return mr.Job[int]{Map: func(*mr.Task, *mr.Split, *mr.Emitter[int]) error { quit(); return nil }}, nil
	})
}
