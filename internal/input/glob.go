package input

import (
	"context"
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/parallel"
	"github.com/kubereduce/kubereduce/internal/store"
)

const (
	globCharacters  = `*?[{\`
	maxAlternatives = 10_000
)

var globEscaper = regexp.MustCompile(`[*?\[\]{}\\,]`)

// Glob returns the files and folders that a Hadoop glob matches, sorted by
// name. A plain path is taken inside base, or else the working folder. A
// pattern that matches nothing is tried as a name.
func Glob(ctx context.Context, s store.Store, pattern string, base store.Location) ([]store.Object, error) {
	literal, err := store.Parse(pattern, base)
	if err != nil {
		return nil, err
	}
	if strings.ContainsAny(pattern, globCharacters) {
		if matches, err := expand(ctx, s, pattern, base); err != nil || len(matches) > 0 {
			return matches, err
		}
	}
	return lookUp(ctx, s, literal)
}

func expand(ctx context.Context, s store.Store, pattern string, base store.Location) ([]store.Object, error) {
	if base.Key == "" && base.Bucket == "" && !strings.HasPrefix(pattern, "/") {
		var err error
		if base, err = store.Parse(".", store.Location{}); err != nil {
			return nil, err
		}
	}
	base.Key = globEscaper.ReplaceAllString(base.Key, `\$0`)

	patterns := expandBraces(pattern)
	if len(patterns) > maxAlternatives {
		return nil, failure.Usage.Errorf("%q has more than %d alternatives, which is the limit", pattern, maxAlternatives)
	}
	matches, err := gather(ctx, patterns, func(ctx context.Context, pattern string) ([]store.Object, error) {
		location, err := store.Parse(pattern, base)
		if err != nil {
			return nil, err
		}
		root := store.Location{Scheme: location.Scheme, Bucket: location.Bucket}
		return match(ctx, s, root, strings.Split(location.Key, "/"))
	})
	slices.SortFunc(matches, func(a, b store.Object) int { return strings.Compare(a.Location.String(), b.Location.String()) })
	return slices.CompactFunc(matches, func(a, b store.Object) bool { return a.Location == b.Location && a.IsDir == b.IsDir }), err
}

// match follows the names of a pattern down from dir.
func match(ctx context.Context, s store.Store, dir store.Location, names []string) ([]store.Object, error) {
	name, rest := names[0], names[1:]
	wildcard := strings.IndexAny(name, globCharacters)
	switch {
	case wildcard < 0 && len(rest) == 0:
		return lookUp(ctx, s, dir.Join(name))
	case wildcard < 0:
		return match(ctx, s, dir.Join(name), rest)
	}
	entries, err := s.List(ctx, dir, name[:wildcard])
	entries = slices.DeleteFunc(entries, func(entry store.Object) bool {
		return !doublestar.MatchUnvalidated(name, entry.Location.Name()) || len(rest) > 0 && !entry.IsDir
	})
	if err != nil || len(rest) == 0 {
		return entries, err
	}
	return gather(ctx, entries, func(ctx context.Context, entry store.Object) ([]store.Object, error) {
		return match(ctx, s, entry.Location, rest)
	})
}

// lookUp returns the file or folder at a location, if there is one.
func lookUp(ctx context.Context, s store.Store, location store.Location) ([]store.Object, error) {
	folder := []store.Object{{Location: location, IsDir: true}}
	if location.IsRoot() {
		return folder, nil
	}
	file, err := s.Stat(ctx, location)
	if !errors.Is(err, store.ErrNotFound) {
		return []store.Object{file}, err
	}
	if isFolder, err := IsFolder(ctx, s, location); !isFolder {
		return nil, err
	}
	return folder, nil
}

// IsFolder reports whether a folder is at a location, even an empty one.
func IsFolder(ctx context.Context, s store.Store, at store.Location) (bool, error) {
	if at.IsLocal() {
		info, err := os.Stat(at.String())
		return err == nil && info.IsDir(), nil
	}
	// An empty folder's marker shows only from above, where the right to list may have ended.
	entries, err := s.List(ctx, at.Dir(), at.Name())
	if err != nil && failure.KindOf(err) == failure.Usage {
		entries, err = s.List(ctx, at, "")
		return len(entries) > 0, err
	}
	return err == nil && (at.IsRoot() || slices.ContainsFunc(entries, func(e store.Object) bool { return e.IsDir && e.Location == at })), err
}

// gather joins, in order, what find returns for each item.
func gather[T any](ctx context.Context, items []T, find func(context.Context, T) ([]store.Object, error)) ([]store.Object, error) {
	found, err := parallel.Map(ctx, parallel.Requests, items, find)
	return slices.Concat(found...), err
}

// expandBraces turns a{b,c/d} into ab and ac/d. It stops soon after maxAlternatives.
func expandBraces(pattern string) []string {
	open, depth := 0, 0
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case c == '{':
			if depth++; depth == 1 {
				open = i
			}
		case c == '}' && depth > 1:
			depth--
		case c == '}' && depth == 1:
			var patterns []string
			for _, alternative := range SplitList(pattern[open+1 : i]) {
				patterns = append(patterns, expandBraces(pattern[:open]+alternative+pattern[i+1:])...)
				if len(patterns) > maxAlternatives {
					break
				}
			}
			return patterns
		}
	}
	return []string{pattern}
}

// SplitList cuts a list at the commas that are neither escaped nor in braces.
func SplitList(list string) []string {
	var items []string
	start, depth := 0, 0
	for i := 0; i < len(list); i++ {
		switch c := list[i]; {
		case c == '\\':
			i++
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case c == ',' && depth == 0:
			items = append(items, list[start:i])
			start = i + 1
		}
	}
	return append(items, list[start:])
}
