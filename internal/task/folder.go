package task

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"github.com/kubereduce/kubereduce/internal/ship"
	"github.com/kubereduce/kubereduce/internal/store"
)

// folder is a task's private folder of shipped files.
type folder struct {
	store store.Store
	// pristine describes every entry as it was shipped.
	pristine map[string]stamp
}

type stamp struct {
	mode           fs.FileMode
	size, modified int64
}

// ResetDir undoes whatever has been done in Dir since the first call. It fetches
// the shipped files again only if one of them was touched.
func (t *Task) ResetDir() error {
	now := map[string]stamp{}
	err := filepath.WalkDir(t.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		// Python's cache of shipped modules is worth keeping, and changes no result.
		if entry.IsDir() && entry.Name() == "__pycache__" {
			return fs.SkipDir
		}
		if _, shipped := t.folder.pristine[path]; !shipped && t.folder.pristine != nil {
			if err := os.RemoveAll(path); err != nil || !entry.IsDir() {
				return err
			}
			return fs.SkipDir
		}
		info, err := entry.Info()
		if now[path] = (stamp{}); err == nil && !entry.IsDir() {
			now[path] = stamp{info.Mode(), info.Size(), info.ModTime().UnixNano()}
		}
		return err
	})
	if err != nil || t.folder.pristine == nil || maps.Equal(now, t.folder.pristine) {
		t.folder.pristine = now
		return err
	}

	t.folder.pristine = nil
	if err := cmp.Or(os.RemoveAll(t.Dir), os.Mkdir(t.Dir, 0o700), ship.Fetch(t.Context, t.folder.store, t.Plan.Files, t.Dir)); err != nil {
		return err
	}
	return t.ResetDir()
}
