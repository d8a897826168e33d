package fsshell

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/kubereduce/kubereduce/internal/parallel"
	"github.com/kubereduce/kubereduce/internal/store"
)

// targets maps each file that is to be written to its source.
type targets map[store.Location]store.Location

// checkTargets refuses a copy that would lose data, or give a file and a folder one name.
func (s Shell) checkTargets(ctx context.Context, transfers []transfer, force bool) error {
	planned, names := targets{}, map[store.Location][]string{}
	for _, t := range transfers {
		if other, taken := planned[t.to]; taken {
			return fmt.Errorf("%s and %s would both be copied to %s", other, t.from.Location, t.to)
		}
		planned[t.to] = t.from.Location
		names[t.to.Dir()] = append(names[t.to.Dir()], t.to.Name())
	}
	folders := slices.Collect(maps.Keys(names))
	if err := s.checkFolders(ctx, folders, planned); err != nil {
		return err
	}
	return parallel.Each(ctx, parallelFiles, folders, func(ctx context.Context, folder store.Location) error {
		prefix := ""
		if len(names[folder]) == 1 {
			prefix = names[folder][0]
		}
		entries, err := s.Store.List(ctx, folder, prefix)
		for _, entry := range entries {
			if from, wanted := planned[entry.Location]; wanted && err == nil {
				err = s.checkReplace(ctx, entry, from, force)
			}
		}
		return err
	})
}

func (s Shell) checkReplace(ctx context.Context, existing store.Object, from store.Location, force bool) error {
	switch at := existing.Location; {
	case existing.IsDir:
		return fmt.Errorf("%s is a folder", at)
	case at.Real() == from.Real():
		return fmt.Errorf("%s and %s are the same file", from, at)
	case !force:
		return fmt.Errorf("%s exists; add -f to replace it", at)
	case at.IsLocal():
		_, err := s.Store.Stat(ctx, at) // It refuses a device or a pipe, which a copy would replace.
		return err
	}
	return nil
}

// checkFolders refuses folders that a file is in the way of. A bucket would take both, and some then hide one.
func (s Shell) checkFolders(ctx context.Context, folders []store.Location, planned targets) error {
	needed := map[store.Location]bool{}
	for _, folder := range folders {
		for ; !folder.IsRoot(); folder = folder.Dir() {
			needed[folder] = true
		}
	}
	return parallel.Each(ctx, parallelFiles, slices.Collect(maps.Keys(needed)), func(ctx context.Context, folder store.Location) error {
		// The right to read may end above the destination. Any other trouble shows again at the write.
		if _, err := s.Store.Stat(ctx, folder); err == nil || !planned[folder].IsZero() {
			return fmt.Errorf("%s is a file, not a folder", folder)
		}
		return nil
	})
}
