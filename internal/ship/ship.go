// Package ship carries a user's scripts, side files, archives and task binary to the tasks.
package ship

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/zeebo/xxh3"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/parallel"
	"github.com/kubereduce/kubereduce/internal/store"
)

// The limits on what a job ships.
const (
	MaxFiles = 10_000
	MaxBytes = 8 << 30
)

const (
	parallelCopies = 8
	copyMemory     = 8 << 20
)

// Source is a file, a folder or an archive to ship.
type Source struct {
	Location store.Location
	// Name is what tasks know it by.
	Name    string
	Archive bool
}

// File is one shipped file.
type File struct {
	// Name is a path in the task's folder.
	Name   string       `json:"name"`
	Digest string       `json:"digest"`
	Object store.Object `json:"object"`
	// Archive is the extension that says how to unpack the file, if it is to be.
	Archive string `json:"archive,omitempty"`
}

// Describe lists and fingerprints the files of sources.
func Describe(ctx context.Context, s store.Store, sources []Source) ([]File, error) {
	var files []File
	var size int64
	named := map[string]Source{}
	for _, source := range sources {
		if earlier, ok := named[source.Name]; ok {
			if earlier == source {
				continue
			}
			return nil, failure.Usage.Errorf("%s and %s would both be shipped as %q; rename one with -files FILE#NAME", earlier.Location, source.Location, source.Name)
		}
		named[source.Name] = source
		found, err := list(ctx, s, source)
		if err != nil {
			return nil, err
		}
		for _, file := range found {
			size += file.Object.Size
		}
		files = append(files, found...)
	}
	if len(files) > MaxFiles || size > MaxBytes {
		return nil, failure.Usage.Errorf("the job ships %d files of %s, and the limits are %d files and %s; use an archive, or put them in the image",
			len(files), humanize.IBytes(uint64(size)), MaxFiles, humanize.IBytes(MaxBytes))
	}
	return files, each(ctx, files, func(ctx context.Context, file *File) (err error) {
		file.Digest, err = read(ctx, s, file.Object, io.Discard)
		return err
	})
}

func list(ctx context.Context, s store.Store, source Source) ([]File, error) {
	if !filepath.IsLocal(source.Name) || !utf8.ValidString(source.Name) {
		return nil, failure.Usage.Errorf("cannot ship %s as %q: a name must be UTF-8 and stay inside the task's folder", source.Location, source.Name)
	}
	object, err := s.Stat(ctx, source.Location)
	if err == nil {
		file := File{Name: source.Name, Object: object}
		if source.Archive {
			file.Archive, err = archiveKind(source.Location)
		}
		return []File{file}, err
	}
	if !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}

	objects, err := store.Walk(ctx, s, source.Location)
	switch {
	case err != nil:
		return nil, err
	case len(objects) == 0 || source.Archive:
		return nil, failure.Usage.Errorf("cannot ship %s: no such file", source.Location)
	}
	files := make([]File, len(objects))
	for i, object := range objects {
		files[i] = File{Name: path.Join(source.Name, strings.TrimPrefix(object.Location.Key, source.Location.Key)), Object: object}
	}
	return files, nil
}

// Upload copies files into dir, where they cannot change, and points them at the copies.
func Upload(ctx context.Context, s store.Store, files []File, dir store.Location) error {
	return each(ctx, files, func(ctx context.Context, file *File) error {
		copied := store.Object{Location: dir.Join(file.Digest), Size: file.Object.Size}
		w, err := s.Create(ctx, copied.Location, copyMemory)
		if err != nil {
			return err
		}
		defer w.Abort()
		if err := file.copyTo(ctx, s, w); err != nil {
			return err
		}
		file.Object = copied
		return w.Commit()
	})
}

func (f *File) copyTo(ctx context.Context, s store.Store, w io.Writer) error {
	digest, err := read(ctx, s, f.Object, w)
	if err == nil && digest != f.Digest {
		err = fmt.Errorf("%s: %w", f.Object.Location, store.ErrChanged)
	}
	return err
}

// read copies an object to w and returns its digest.
func read(ctx context.Context, s store.Store, object store.Object, w io.Writer) (digest string, err error) {
	body, err := s.Open(ctx, object, store.Range{Length: object.Size})
	if err != nil {
		return "", err
	}
	defer body.Close()
	hash := xxh3.New()
	_, err = io.CopyBuffer(io.MultiWriter(hash, w), body, make([]byte, min(object.Size+1, 256<<10)))
	return fmt.Sprintf("%x", hash.Sum128().Bytes()), err
}

func each(ctx context.Context, files []File, do func(context.Context, *File) error) error {
	return parallel.Times(ctx, parallelCopies, len(files), func(ctx context.Context, i int) error {
		if err := do(ctx, &files[i]); err != nil {
			return fmt.Errorf("ship %s: %w", files[i].Name, err)
		}
		return nil
	})
}
