package fsshell

import (
	"context"
	"os"

	"github.com/kubereduce/kubereduce/internal/input"
	"github.com/kubereduce/kubereduce/internal/store"
)

// Mkdir makes folders and their parents. One that exists is left alone.
func (s Shell) Mkdir(ctx context.Context, names []string) error {
	for _, name := range names {
		folder, err := store.Parse(name, s.Base)
		if err == nil {
			err = s.makeFolder(ctx, folder)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// makeFolder marks a bucket's folder as consoles and Hadoop do, with an empty
// object whose key ends in a slash. A later -put then knows to copy into it.
func (s Shell) makeFolder(ctx context.Context, folder store.Location) error {
	if folder.IsLocal() {
		return os.MkdirAll(folder.String(), 0o777)
	}
	if exists, err := input.IsFolder(ctx, s.Store, folder); exists || err != nil {
		return err
	}
	if err := s.checkFolders(ctx, []store.Location{folder}, nil); err != nil {
		return err
	}
	marker := folder
	marker.Key += "/"
	if err := s.Store.Put(ctx, marker, nil); err != nil {
		return err
	}
	// Some S3 servers drop the slash, and the file that this makes would be in the folder's way.
	if file, err := s.Store.Stat(ctx, folder); err == nil && file.Size == 0 {
		return s.Store.Delete(ctx, file)
	}
	return nil
}
