package ship

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/kubereduce/kubereduce/internal/store"
)

// Every shipped file is executable, as in Hadoop.
const fileMode = 0o755

// Fetch puts files into a local folder and unpacks the archives among them.
func Fetch(ctx context.Context, s store.Store, files []File, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return each(ctx, files, func(ctx context.Context, file *File) error {
		if file.Archive != "" {
			return fetchArchive(ctx, s, file, root)
		}
		return create(root, file.Name, func(w io.Writer) error { return file.copyTo(ctx, s, w) })
	})
}

func fetchArchive(ctx context.Context, s store.Store, file *File, root *os.Root) error {
	packed, err := os.CreateTemp(root.Name(), ".archive")
	if err != nil {
		return err
	}
	defer packed.Close()
	if err := errors.Join(os.Remove(packed.Name()), root.MkdirAll(file.Name, fileMode)); err != nil {
		return err
	}
	if err := file.copyTo(ctx, s, packed); err != nil {
		return err
	}
	folder, err := root.OpenRoot(file.Name)
	if err != nil {
		return err
	}
	defer folder.Close()
	return unpack(io.NewSectionReader(packed, 0, file.Object.Size), file.Archive, folder)
}

func create(root *os.Root, name string, write func(io.Writer) error) error {
	if err := root.MkdirAll(filepath.Dir(name), fileMode); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, fileMode)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}
