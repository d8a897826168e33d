// Package failure classifies errors by what should happen next: another
// attempt, the end of the job, or a later run.
package failure

import (
	"errors"
	"fmt"
)

// Kind is a class of error. Its text is stored in results and run records.
type Kind string

const (
	// Ordinary is the kind of every unmarked error. It costs a task one attempt.
	Ordinary Kind = "ordinary"
	// Usage is a mistake in the command line, the options or the credentials.
	Usage Kind = "usage"
	// Permanent would happen again on every attempt, as with a corrupt input.
	Permanent Kind = "permanent"
	// Outage is a store or an API server that stayed away through all retries.
	Outage Kind = "outage"
	// Interrupted is work stopped from outside, by a signal or an eviction.
	Interrupted Kind = "interrupted"
)

type marked struct {
	error
	kind Kind
}

func (m marked) Unwrap() error { return m.error }

// Mark gives err this kind and leaves its text alone. Nil stays nil.
func (k Kind) Mark(err error) error {
	if err == nil {
		return nil
	}
	return marked{err, k}
}

// Errorf is fmt.Errorf for an error of this kind.
func (k Kind) Errorf(format string, args ...any) error {
	return k.Mark(fmt.Errorf(format, args...))
}

// KindOf returns the outermost mark on err.
func KindOf(err error) Kind {
	if m, ok := errors.AsType[marked](err); ok {
		return m.kind
	}
	return Ordinary
}
