package input

import (
	"context"
	"slices"
	"strings"

	"github.com/kubereduce/kubereduce/internal/conf"
	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/store"
)

// Search says where a job's input is.
type Search struct {
	// Inputs are files, folders, globs, or comma lists of them.
	Inputs []string
	// Base holds the inputs that have no scheme.
	Base store.Location
	// IsOurs tells the folders that runs write, and all in them. They are never input.
	IsOurs func(store.Location) bool
}

// Files returns a job's input files: by argument, then by name.
func (f Format) Files(ctx context.Context, s store.Store, search Search) ([]store.Object, error) {
	return gather(ctx, search.Inputs, lister{f, search, s}.listArgument)
}

type lister struct {
	Format
	Search
	store store.Store
}

func (l lister) listArgument(ctx context.Context, argument string) ([]store.Object, error) {
	patterns := SplitList(argument)
	files, err := gather(ctx, patterns, l.listPattern)
	if err != nil && len(patterns) > 1 {
		// The commas may be part of a file's name.
		if whole, wholeErr := l.listPattern(ctx, argument); wholeErr == nil {
			return whole, nil
		}
	}
	return files, err
}

func (l lister) listPattern(ctx context.Context, pattern string) ([]store.Object, error) {
	matches, err := Glob(ctx, l.store, pattern, l.Base)
	if err != nil {
		return nil, err
	}
	if len(matches) == 0 {
		location, _ := store.Parse(pattern, l.Base)
		return nil, failure.Usage.Errorf("input %s does not exist, or matches no file", location)
	}
	first := matches[0].Location
	if matches = slices.DeleteFunc(matches, IsHidden); len(matches) == 0 {
		return nil, failure.Usage.Errorf("input %s is hidden: names that start with _ or . are never read", first)
	}
	first = matches[0].Location
	if matches = slices.DeleteFunc(matches, l.isExcluded); len(matches) == 0 {
		return nil, failure.Usage.Errorf("input %s lies in a folder that this run writes; choose another output", first)
	}
	return l.open(ctx, matches, nil)
}

// open replaces the folders among entries by their files.
func (l lister) open(ctx context.Context, entries []store.Object, parents []store.Location) ([]store.Object, error) {
	if !slices.ContainsFunc(entries, func(entry store.Object) bool { return entry.IsDir }) {
		return entries, nil
	}
	return gather(ctx, entries, func(ctx context.Context, entry store.Object) ([]store.Object, error) {
		switch {
		case !entry.IsDir:
			return []store.Object{entry}, nil
		case len(parents) == 0 || l.recursive:
			return l.listFolder(ctx, entry.Location, parents)
		case l.ignoreSubfolders:
			return nil, nil
		}
		return nil, failure.Usage.Errorf("the input holds a folder, %s; read it too with -D %s=true, or skip it with -D %s=true",
			entry.Location, conf.Recursive, conf.IgnoreSubfolders)
	})
}

func (l lister) listFolder(ctx context.Context, folder store.Location, parents []store.Location) ([]store.Object, error) {
	resolved := folder.Real()
	if slices.Contains(parents, resolved) {
		return nil, failure.Usage.Errorf("input %s is a link to a folder that holds it", folder)
	}
	entries, err := l.store.List(ctx, folder, "")
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(entry store.Object) bool { return IsHidden(entry) || entry.IsDir && l.isExcluded(entry) })
	return l.open(ctx, entries, append(slices.Clip(parents), resolved))
}

func (l lister) isExcluded(entry store.Object) bool { return l.IsOurs(entry.Location) }

// IsHidden reports whether a name is one that jobs never read.
func IsHidden(entry store.Object) bool {
	name := entry.Location.Name()
	return strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".")
}
