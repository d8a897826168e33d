package ship

import (
	"archive/tar"
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/klauspost/compress/gzip"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/store"
)

// The limits on what one archive unpacks to.
const (
	MaxUnpackedBytes   = 8 << 30
	MaxUnpackedEntries = 500_000
)

var (
	archiveKinds = []string{".zip", ".jar", ".tar", ".tar.gz", ".tgz"}

	errTooLarge = fmt.Errorf("it unpacks to more than %s or %d entries, which are the limits", humanize.IBytes(MaxUnpackedBytes), MaxUnpackedEntries)
)

func archiveKind(archive store.Location) (string, error) {
	for _, kind := range archiveKinds {
		if strings.HasSuffix(strings.ToLower(archive.Key), kind) {
			return kind, nil
		}
	}
	return "", failure.Usage.Errorf("cannot unpack %s: an archive's name ends in one of %s", archive, strings.Join(archiveKinds, " "))
}

// unpacker writes through an os.Root, which no name or link can lead out of.
type unpacker struct {
	root           *os.Root
	bytes, entries uint64
}

func unpack(packed *io.SectionReader, kind string, root *os.Root) (err error) {
	u := unpacker{root: root}
	switch kind {
	case ".zip", ".jar":
		err = u.unzip(packed)
	case ".tar":
		err = u.untar(packed)
	default:
		var plain *gzip.Reader
		if plain, err = gzip.NewReader(packed); err == nil {
			err = u.untar(plain)
		}
	}
	if err != nil {
		return failure.Permanent.Errorf("unpack the archive: %w", err)
	}
	return nil
}

func (u *unpacker) unzip(packed *io.SectionReader) error {
	archive, err := zip.NewReader(packed, packed.Size())
	if err != nil {
		return err
	}
	// The reader holds entries to their stated sizes, so a bomb is refused before any writing.
	for _, entry := range archive.File {
		if err := u.admit(entry.Name, entry.UncompressedSize64); err != nil {
			return err
		}
	}
	for _, entry := range archive.File {
		content, err := entry.Open()
		if err != nil {
			return err
		}
		var target []byte
		if entry.Mode()&fs.ModeSymlink != 0 {
			if target, err = io.ReadAll(io.LimitReader(content, 4096)); err != nil {
				return err
			}
		}
		if err := errors.Join(u.write(entry.Name, entry.Mode(), string(target), content), content.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacker) untar(packed io.Reader) error {
	for archive := tar.NewReader(packed); ; {
		entry, err := archive.Next()
		if errors.Is(err, io.EOF) {
			// Reading to the end makes gzip check its sum.
			_, err = io.Copy(io.Discard, io.LimitReader(packed, 1<<20))
			return err
		}
		if err != nil {
			return err
		}
		if entry.Typeflag == tar.TypeXGlobalHeader {
			continue
		}
		if err := u.admit(entry.Name, uint64(entry.Size)); err != nil {
			return err
		}
		if err := u.write(entry.Name, entry.FileInfo().Mode(), entry.Linkname, archive); err != nil {
			return err
		}
	}
}

func (u *unpacker) admit(name string, size uint64) error {
	if !filepath.IsLocal(name) {
		return fmt.Errorf("its entry %q would land outside its folder", name)
	}
	u.bytes += min(size, MaxUnpackedBytes+1)
	if u.entries++; u.bytes > MaxUnpackedBytes || u.entries > MaxUnpackedEntries {
		return errTooLarge
	}
	return nil
}

func (u *unpacker) write(name string, mode fs.FileMode, target string, content io.Reader) error {
	switch name = filepath.Clean(name); {
	case mode.IsDir():
		return u.root.MkdirAll(name, fileMode)
	case target == "":
		return create(u.root, name, func(w io.Writer) error {
			_, err := io.Copy(w, content)
			return err
		})
	}
	if err := u.root.MkdirAll(filepath.Dir(name), fileMode); err != nil {
		return err
	}
	if mode&fs.ModeSymlink != 0 {
		return u.root.Symlink(target, name)
	}
	return u.root.Link(target, name)
}
