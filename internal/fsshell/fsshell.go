// Package fsshell holds the file commands of hadoop fs, for every store.
package fsshell

import (
	"context"
	"fmt"
	"io"

	"github.com/kubereduce/kubereduce/internal/input"
	"github.com/kubereduce/kubereduce/internal/store"
)

const parallelFiles = 16

// Shell runs file commands.
type Shell struct {
	Store store.Store
	// Base holds the locations that have no scheme, unless it is zero.
	Base   store.Location
	Stdin  io.Reader
	Stdout io.Writer
	// HumanSizes makes List round sizes, as in 1.5 MiB.
	HumanSizes bool
}

// find returns what a pattern matches, and fails with store.ErrNotFound if that is nothing. The base always exists.
func (s Shell) find(ctx context.Context, pattern string, base store.Location) ([]store.Object, error) {
	matches, err := input.Glob(ctx, s.Store, pattern, base)
	if err != nil || len(matches) > 0 {
		return matches, err
	}
	literal, err := store.Parse(pattern, base)
	if err != nil {
		return nil, err
	}
	if literal == s.Base {
		return []store.Object{{Location: literal, IsDir: true}}, nil
	}
	return nil, fmt.Errorf("%s: %w or folder", literal, store.ErrNotFound)
}
