package fsshell

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/kubereduce/kubereduce/internal/compress"
	"github.com/kubereduce/kubereduce/internal/store"
)

const (
	// readAhead is the most that is fetched early of one file.
	readAhead  = 32 << 20
	copyBuffer = 256 << 10
)

// Cat prints files as they are. A folder stands for the data files beneath it.
func (s Shell) Cat(ctx context.Context, patterns []string) error {
	return s.print(ctx, patterns, transportCodec)
}

// Text is Cat, but decompresses the files that a job would.
func (s Shell) Text(ctx context.Context, patterns []string) error {
	return s.print(ctx, patterns, compress.ForFile)
}

// transportCodec undoes Content-Encoding: gzip where the name does not tell of it, since the bytes alone would be of no use.
func transportCodec(file store.Object) *compress.Codec {
	if file.Gzipped && !strings.HasSuffix(file.Location.Key, ".gz") {
		return compress.ForFile(file)
	}
	return nil
}

func (s Shell) print(ctx context.Context, patterns []string, codecOf func(store.Object) *compress.Codec) error {
	files, err := s.allDataFiles(ctx, patterns)
	if err != nil {
		return err
	}
	return s.join(ctx, s.Stdout, files, codecOf)
}

func (s Shell) allDataFiles(ctx context.Context, patterns []string) (files []store.Object, err error) {
	for _, pattern := range patterns {
		found, err := s.dataFiles(ctx, pattern)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	return files, nil
}

func (s Shell) join(ctx context.Context, w io.Writer, files []store.Object, codecOf func(store.Object) *compress.Codec) error {
	// Later files are opened early, so that many small parts do not each wait for the network.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var opened []io.ReadCloser
	var held int64
	for i, file := range files {
		for len(opened) < min(len(files), i+parallelFiles) && held < 2*readAhead {
			next := files[len(opened)]
			reader, err := s.open(ctx, next)
			if err != nil {
				return err
			}
			opened, held = append(opened, reader), held+min(next.Size, readAhead)
		}
		if err := drain(w, opened[i], file, codecOf(file)); err != nil {
			return err
		}
		opened[i], held = nil, held-min(file.Size, readAhead)
	}
	return nil
}

// dataFiles leaves out folders such as _logs unless they are named, so that out/* is a job's result.
func (s Shell) dataFiles(ctx context.Context, pattern string) (files []store.Object, err error) {
	matches, err := s.find(ctx, pattern, s.Base)
	if err != nil {
		return nil, err
	}
	named, _ := store.Parse(pattern, s.Base) // find has parsed it
	for _, match := range matches {
		switch {
		case !match.IsDir:
			files = append(files, match)
		case match.Location == named || !isHidden(match.Location.Name()):
			beneath, err := store.Walk(ctx, s.Store, match.Location)
			if err != nil {
				return nil, err
			}
			for _, file := range beneath {
				if !isHidden(relative(match.Location, file.Location)) {
					files = append(files, file)
				}
			}
		}
	}
	return files, nil
}

func isHidden(path string) bool {
	return strings.Contains("/"+path, "/_") || strings.Contains("/"+path, "/.")
}

// relative returns the path from a folder to something beneath it.
func relative(folder, inside store.Location) string {
	if folder.IsRoot() {
		return inside.Key
	}
	return strings.TrimPrefix(inside.Key[len(folder.Key):], "/")
}

func (s Shell) open(ctx context.Context, file store.Object) (io.ReadCloser, error) {
	return s.Store.Open(ctx, file, store.Range{Length: file.Size, Ahead: readAhead})
}

// drain copies an open file to w, through codec unless that is nil, and closes it.
func drain(w io.Writer, stored io.ReadCloser, file store.Object, codec *compress.Codec) error {
	defer stored.Close()
	if codec == nil {
		return copyAll(w, stored, min(file.Size+1, copyBuffer))
	}
	decoded, err := codec.Decode(stored, 4*readAhead)
	if err == nil {
		defer decoded.Close()
		err = copyAll(w, decoded, copyBuffer)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", file.Location, err)
	}
	return nil
}

// copyAll hides w's ReadFrom, which would copy in small pieces.
func copyAll(w io.Writer, r io.Reader, buffer int64) error {
	_, err := io.CopyBuffer(struct{ io.Writer }{w}, r, make([]byte, buffer))
	return err
}
