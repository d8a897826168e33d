// Package mr is for writing MapReduce jobs in Go.
//
// A job is a program whose main function calls [Main]. The coordinator ships it
// to the tasks, on this machine or on Kubernetes:
//
//	go build -o late .
//	coordinator run late -task ./late -D column=15 input output
//
// Job code has three rules to keep:
//
//   - A task may run more than once, even twice at a time. One attempt's output
//     and counters are kept, but effects on anything else are not undone.
//   - Lines, keys and []byte values that the engine hands over are valid until
//     it hands over the next. Copy what must be kept.
//   - The engine calls a job's functions from one goroutine, and expects the
//     same of calls to an [Emitter], an [Output] or a [Counter].
//
// Keys are bytes, and sort as bytes; package tuple builds keys of several
// fields. A key's values arrive in input order. Package mrtest runs a job inside
// go test.
package mr
