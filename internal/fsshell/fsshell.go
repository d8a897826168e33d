// Package fsshell holds the file commands of hadoop fs, for every store.
package fsshell

import (
	"context"
	"fmt"
	"io"
	"slices"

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
}

// find returns what a pattern matches, and fails with store.ErrNotFound if that is nothing.
func (s Shell) find(ctx context.Context, pattern string, base store.Location) ([]store.Object, error) {
	matches, err := input.Glob(ctx, s.Store, pattern, base)
	if err != nil || len(matches) > 0 {
		return matches, err
	}
	literal, err := store.Parse(pattern, base)
	if err != nil {
		return nil, err
	}
	// To a glob, a bucket's folder with nothing in it does not exist.
	if folder, err := s.isFolder(ctx, literal); folder || err != nil {
		return []store.Object{{Location: literal, IsDir: true}}, err
	}
	return nil, fmt.Errorf("%s: %w or folder", literal, store.ErrNotFound)
}

// isFolder reports whether a folder is at a location, even an empty one. The base always is one.
func (s Shell) isFolder(ctx context.Context, at store.Location) (bool, error) {
	if at.IsRoot() || at == s.Base {
		return true, nil
	}
	entries, err := s.Store.List(ctx, at.Dir(), at.Name())
	return slices.ContainsFunc(entries, func(e store.Object) bool { return e.IsDir && e.Location == at }), err
}
