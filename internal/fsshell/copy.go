package fsshell

import (
	"context"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/input"
	"github.com/kubereduce/kubereduce/internal/parallel"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/store"
)

const (
	// writeMemory is for one file, and copyMemory for all that are copied at once.
	writeMemory = 64 << 20
	copyMemory  = 4 * writeMemory
	// stream stands for standard input or output.
	stream = "-"
)

// transfer is one file to copy.
type transfer struct {
	from store.Object
	to   store.Location
}

// Put copies local files and folders, or standard input, to a destination. Only force replaces a file.
func (s Shell) Put(ctx context.Context, sources []string, destination string, force bool) error {
	if slices.Equal(sources, []string{stream}) {
		return s.putStdin(ctx, destination, force)
	}
	return s.copy(ctx, sources, store.Location{}, destination, s.Base, force)
}

// Get copies files and folders to a local destination. Only force replaces a file.
func (s Shell) Get(ctx context.Context, sources []string, destination string, force bool) error {
	if destination == stream {
		return s.Cat(ctx, sources)
	}
	return s.copy(ctx, sources, s.Base, destination, store.Location{}, force)
}

// GetMerge writes what Cat would print to a local file. Only force replaces one.
func (s Shell) GetMerge(ctx context.Context, sources []string, destination string, force bool) error {
	to, err := store.Parse(destination, store.Location{})
	if err != nil {
		return err
	}
	files, err := s.allDataFiles(ctx, sources)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(files, func(file store.Object) bool { return file.Location.Real() == to.Real() }) {
		return failure.Usage.Errorf("%s is one of the files to merge", to)
	}
	if err := s.checkTargets(ctx, []transfer{{to: to}}, force); err != nil {
		return err
	}
	return s.write(ctx, to, func(w io.Writer) error { return s.join(ctx, w, files, transportCodec) })
}

func (s Shell) putStdin(ctx context.Context, destination string, force bool) error {
	to, err := store.Parse(destination, s.Base)
	if err != nil {
		return err
	}
	if to.IsRoot() || to == s.Base || strings.HasSuffix(destination, "/") {
		return failure.Usage.Errorf("%s is a folder; standard input needs a file's name", to)
	}
	if err := s.checkTargets(ctx, []transfer{{to: to}}, force); err != nil {
		return err
	}
	// The pipe lets a signal end a read that waits for input.
	r, w := io.Pipe()
	go func() { w.CloseWithError(copyAll(w, s.Stdin, copyBuffer)) }()
	defer context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })()
	return s.write(ctx, to, func(w io.Writer) error { return copyAll(w, r, copyBuffer) })
}

// copy checks every target before it writes the first.
func (s Shell) copy(ctx context.Context, patterns []string, fromBase store.Location, destination string, toBase store.Location, force bool) error {
	to, err := store.Parse(destination, toBase)
	if err != nil {
		return err
	}
	var sources []store.Object
	for _, pattern := range patterns {
		matches, err := s.find(ctx, pattern, fromBase)
		if err != nil {
			return err
		}
		sources = append(sources, matches...)
	}
	into := to.IsRoot() || to == s.Base || len(sources) > 1 || !sources[0].IsDir && strings.HasSuffix(destination, "/")
	if !into {
		if into, err = input.IsFolder(ctx, s.Store, to); err != nil {
			return err
		}
	}
	transfers, emptyFolders, err := s.plan(ctx, sources, to, into)
	if err != nil {
		return err
	}
	if err := s.checkTargets(ctx, transfers, force); err != nil {
		return err
	}
	if err := parallel.Each(ctx, parallelFiles, emptyFolders, s.makeFolder); err != nil {
		return err
	}
	return s.transferAll(ctx, transfers)
}

// plan gives each file its target: under its source's name if into is set, and otherwise with the source renamed to.
func (s Shell) plan(ctx context.Context, sources []store.Object, to store.Location, into bool) (transfers []transfer, emptyFolders []store.Location, err error) {
	for _, source := range sources {
		files := []store.Object{source}
		if source.IsDir {
			if files, err = store.Walk(ctx, s.Store, source.Location); err != nil {
				return nil, nil, err
			}
		}
		top := source.Location
		if into && !top.IsRoot() {
			top.Key = strings.TrimSuffix(strings.TrimSuffix(top.Key, top.Name()), "/")
		}
		if len(files) == 0 {
			files = append(files, source)
		}
		for _, file := range files {
			target, err := place(file.Location, top, to)
			switch {
			case err != nil:
				return nil, nil, err
			case file.IsDir:
				emptyFolders = append(emptyFolders, target)
			default:
				transfers = append(transfers, transfer{file, target})
			}
		}
	}
	return transfers, emptyFolders, nil
}

// place returns where a file beneath top lands beneath to. A bucket's keys can
// hold .. and a local folder can hold links, and neither may lead out of it.
func place(file, top, to store.Location) (store.Location, error) {
	if file == top {
		return to, nil
	}
	name := relative(top, file)
	if !filepath.IsLocal(name) || path.Clean(name) != name || name == "." {
		return to, failure.Usage.Errorf("%s cannot be copied: its name has a part that is empty, . or ..", file)
	}
	target := to.Join(name)
	if !to.Real().Contains(target.Dir().Real()) {
		return to, failure.Usage.Errorf("%s cannot be copied: a link in %s leads out of %s", file, target.Dir(), to)
	}
	return target, nil
}

// transferAll copies any _SUCCESS last, so that it tells the truth about the copy too.
func (s Shell) transferAll(ctx context.Context, transfers []transfer) error {
	var data, markers []transfer
	for _, t := range transfers {
		if t.to.Name() == protocol.SuccessName {
			markers = append(markers, t)
		} else {
			data = append(data, t)
		}
	}
	memory := semaphore.NewWeighted(copyMemory)
	transferOne := func(ctx context.Context, t transfer) error {
		share := min(t.from.Size, writeMemory)
		if err := memory.Acquire(ctx, share); err != nil {
			return err
		}
		defer memory.Release(share)
		return s.write(ctx, t.to, func(w io.Writer) error {
			stored, err := s.open(ctx, t.from)
			if err != nil {
				return err
			}
			return drain(w, stored, t.from, transportCodec(t.from))
		})
	}
	if err := parallel.Each(ctx, parallelFiles, data, transferOne); err != nil {
		return err
	}
	return parallel.Each(ctx, parallelFiles, markers, transferOne)
}

// write makes a file, of which nothing appears unless fill succeeds.
func (s Shell) write(ctx context.Context, file store.Location, fill func(io.Writer) error) error {
	w, err := s.Store.Create(ctx, file, writeMemory)
	if err != nil {
		return err
	}
	defer w.Abort()
	if err := fill(w); err != nil {
		return err
	}
	return w.Commit()
}
