package fsshell

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/kubereduce/kubereduce/internal/console"
	"github.com/kubereduce/kubereduce/internal/store"
)

// List prints files, and what folders hold, in Hadoop's eight columns.
func (s Shell) List(ctx context.Context, patterns []string, recursive bool) error {
	out := bufio.NewWriter(s.Stdout)
	var problems []error
	for _, pattern := range patterns {
		problems = append(problems, listing{s, out, pattern, recursive}.print(ctx))
	}
	return errors.Join(append(problems, out.Flush())...)
}

// listing is the work on one argument.
type listing struct {
	Shell
	out       io.Writer
	pattern   string
	recursive bool
}

func (l listing) print(ctx context.Context) error {
	matches, err := l.find(ctx, l.pattern, l.Base)
	if err != nil {
		return err
	}
	for _, match := range matches {
		if !match.IsDir {
			l.printEntry(match)
		} else if err := l.printFolder(ctx, match.Location); err != nil {
			return err
		}
	}
	return nil
}

func (l listing) printFolder(ctx context.Context, folder store.Location) error {
	entries, err := l.Store.List(ctx, folder, "")
	if err != nil {
		return err
	}
	if !l.recursive && len(entries) > 0 {
		fmt.Fprintf(l.out, "Found %d items\n", len(entries))
	}
	for _, entry := range entries {
		l.printEntry(entry)
		if l.recursive && entry.IsDir && !isLink(entry.Location) {
			if err := l.printFolder(ctx, entry.Location); err != nil {
				return err
			}
		}
	}
	return nil
}

// printEntry shows a bucket's objects as open to all, as Hadoop's connectors do.
func (l listing) printEntry(entry store.Object) {
	mode, modified := fs.FileMode(0o666), entry.Modified
	if entry.IsDir {
		mode = fs.ModeDir | fs.ModePerm
	}
	if entry.Location.IsLocal() {
		if info, err := os.Stat(entry.Location.String()); err == nil {
			mode, modified = info.Mode()&(fs.ModeDir|fs.ModePerm), info.ModTime()
		}
	}
	when := "         -     -"
	if !modified.IsZero() {
		when = modified.Local().Format("2006-01-02 15:04")
	}
	size := strconv.FormatInt(entry.Size, 10)
	if l.HumanSizes {
		size = humanize.IBytes(uint64(entry.Size))
	}
	fmt.Fprintf(l.out, "%s   - - - %12s %s %s\n", mode, size, when, l.spell(entry.Location, l.pattern))
}

// spell writes a location in the manner of the pattern that found it, so that it can be typed again.
func (s Shell) spell(at store.Location, pattern string) string {
	text := at.String()
	switch {
	case strings.Contains(pattern, ":/"):
		if at.IsLocal() {
			text = "file://" + text
		}
	case s.Base.Contains(at):
		text = "/" + relative(s.Base, at)
	case s.Base.IsZero() && !filepath.IsAbs(pattern):
		if here, err := os.Getwd(); err == nil {
			text, _ = filepath.Rel(here, text) // both are absolute
		}
	}
	return console.CleanLine(text)
}

func isLink(at store.Location) bool {
	if !at.IsLocal() {
		return false
	}
	_, err := os.Readlink(at.String())
	return err == nil
}
