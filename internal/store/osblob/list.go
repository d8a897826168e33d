package osblob

import (
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"gocloud.dev/blob/driver"
)

// ListPaged lists one folder in one page, in no particular order.
func (bucket) ListPaged(ctx context.Context, opts *driver.ListOptions) (*driver.ListPage, error) {
	if opts.Delimiter != "/" {
		return nil, errors.ErrUnsupported
	}
	path, err := pathOf(opts.Prefix)
	if err != nil {
		return nil, err
	}
	dir, prefix := filepath.Split(path)
	names, err := readNames(dir)
	if err != nil && !IsMissing(err) {
		return nil, err
	}

	page := new(driver.ListPage)
	for _, name := range names {
		if !strings.HasPrefix(name, prefix) || IsTemporary(name) {
			continue
		}
		switch object, err := describe(dir + name); {
		case err == nil:
			page.Objects = append(page.Objects, object)
		case !IsMissing(err):
			return nil, err
		}
	}
	return page, ctx.Err()
}

func readNames(dir string) ([]string, error) {
	folder, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return folder.Readdirnames(-1)
}

func describe(path string) (*driver.ListObject, error) {
	file, err := StatEntry(path)
	if err != nil {
		return nil, err
	}
	object := &driver.ListObject{Key: url.PathEscape(path[1:]), IsDir: file.IsDir()}
	info := Info{Path: path}
	if !file.IsDir() {
		object.Size, object.ModTime, info.Version = file.Size(), file.ModTime(), Version(file)
		if !file.Mode().IsRegular() {
			// Nobody opens an empty file, and opening is what reports the trouble.
			object.Size = max(object.Size, 1)
		}
	}
	object.AsFunc = info.as
	return object, nil
}

// StatEntry describes path as a listing does: by what it links to or, if that
// cannot be reached, by the link itself.
func StatEntry(path string) (fs.FileInfo, error) {
	if file, err := os.Stat(path); err == nil {
		return file, nil
	}
	return os.Lstat(path)
}
