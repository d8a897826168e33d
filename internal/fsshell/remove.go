package fsshell

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/parallel"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/store"
)

// Remove deletes files and links, and with recursive folders too. If it refuses
// one, it deletes none. What is missing is an error unless force is set.
func (s Shell) Remove(ctx context.Context, patterns []string, recursive, force bool) error {
	var files []store.Object
	var folders []store.Location
	var missing []error
	var report strings.Builder
	for _, pattern := range patterns {
		matches, err := s.removable(ctx, pattern)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
		if !force {
			missing = append(missing, err)
		}
		for _, match := range matches {
			switch {
			case !match.IsDir || isLink(match.Location):
				files = append(files, store.Object{Location: match.Location})
			case recursive:
				folders = append(folders, match.Location)
			default:
				return fmt.Errorf("%s is a folder; add -r to delete it with all it holds", match.Location)
			}
			fmt.Fprintln(&report, "Deleted", s.spell(match.Location, pattern))
		}
	}
	if err := s.Store.Delete(ctx, files...); err != nil {
		return err
	}
	if err := parallel.Each(ctx, parallelFiles, folders, s.removeFolder); err != nil {
		return err
	}
	_, err := fmt.Fprint(s.Stdout, &report)
	return errors.Join(append(missing, err)...)
}

// removeFolder deletes _SUCCESS first, so that a half-deleted output does not pass for a whole one.
func (s Shell) removeFolder(ctx context.Context, folder store.Location) error {
	marker := folder
	marker.Key += "/" + protocol.SuccessName // Join would resolve a .. in a bucket's key.
	if err := s.Store.Delete(ctx, store.Object{Location: marker}); err != nil {
		return err
	}
	return s.Store.RemoveAll(ctx, folder)
}

// removable returns what a pattern matches, unless any of it must not be deleted.
func (s Shell) removable(ctx context.Context, pattern string) ([]store.Object, error) {
	literal, err := store.Parse(pattern, s.Base)
	if err != nil {
		return nil, err
	}
	if err := s.checkProtected(literal); err != nil {
		return nil, err
	}
	// start is the last folder that the pattern names outright.
	start := literal.Dir()
	if i := strings.IndexAny(pattern, `*?[{\`); i >= 0 {
		if start, err = store.Parse(pattern[:strings.LastIndexByte(pattern[:i], '/')+1]+".", s.Base); err != nil {
			return nil, err
		}
		// "$UNSET/*" comes to this.
		if start.IsLocal() && start.Real().IsRoot() || strings.HasPrefix(pattern, "/") && strings.Trim(pattern, "/*") == "" {
			return nil, failure.Usage.Errorf("%s is a glob on a root, which is never deleted from; name the folders", pattern)
		}
	} else if isLink(literal) {
		return []store.Object{{Location: literal}}, nil // even a broken one
	}

	matches, err := s.find(ctx, pattern, s.Base)
	if err != nil {
		return nil, err
	}
	for _, match := range matches {
		at := match.Location
		if err := s.checkProtected(at); err != nil {
			return nil, err
		}
		if !start.Contains(at) || at.IsLocal() && at.Dir().Real() != start.Real().Join(relative(start, at)).Dir() {
			return nil, failure.Usage.Errorf("%s reaches %s through a link or .., which -rm does not follow", pattern, at)
		}
	}
	return matches, nil
}

// checkProtected refuses a root, and whatever is or holds the base or the working folder.
func (s Shell) checkProtected(at store.Location) error {
	here, err := store.Parse(".", store.Location{})
	switch {
	case at.IsRoot():
		return failure.Usage.Errorf("%s is a root, which is never deleted", at)
	case holds(at, s.Base):
		return failure.Usage.Errorf("%s is or holds the -fs base, which is never deleted", at)
	case err == nil && holds(at, here):
		return failure.Usage.Errorf("%s is or holds the working folder, which is never deleted", at)
	}
	return nil
}

// holds reports whether deleting at would take folder away, by whatever name at is reached.
func holds(at, folder store.Location) bool {
	if at.Contains(folder) || !at.IsLocal() || !folder.IsLocal() {
		return at.Contains(folder)
	}
	entry, err := os.Lstat(at.String())
	if err != nil || !entry.IsDir() {
		return false
	}
	for folder = folder.Real(); !folder.IsRoot(); folder = folder.Dir() {
		if info, err := os.Stat(folder.String()); err == nil && os.SameFile(entry, info) {
			return true
		}
	}
	return false
}
