// Package sort is the built-in job that sorts whole lines in byte order.
package sort

import "github.com/kubereduce/kubereduce/mr"

// Job writes every line of its input unchanged, in order.
var Job = mr.Define("sort", func(*mr.Conf) (mr.Job[mr.None], error) {
	return mr.Job[mr.None]{Map: mapLines}, nil
})

func mapLines(_ *mr.Task, in *mr.Split, out *mr.Emitter[mr.None]) error {
	for line := range in.Lines() {
		out.Emit(line, mr.None{})
	}
	return nil
}
