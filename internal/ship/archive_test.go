package ship

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func tarOf(t *testing.T, headers ...tar.Header) []byte {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, header := range headers {
		if err := w.WriteHeader(&header); err != nil {
			t.Fatal(err)
		}
		_, _ = w.Write([]byte("data")[:min(header.Size, 4)])
	}
	_ = w.Close() // it fails for the entry that only claims to be huge
	return archive.Bytes()
}

func zipOf(t *testing.T, header zip.FileHeader) []byte {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	if _, err := w.CreateRaw(&header); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return archive.Bytes()
}

func unpackIn(t *testing.T, parent, kind string, archive []byte) error {
	dir := filepath.Join(parent, "folder")
	_ = os.Mkdir(dir, 0o755)
	root, err := os.OpenRoot(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	return unpack(io.NewSectionReader(bytes.NewReader(archive), 0, int64(len(archive))), kind, root)
}

func TestLinksInAnArchiveWork(t *testing.T) {
	parent := t.TempDir()
	err := unpackIn(t, parent, ".tar", tarOf(t,
		tar.Header{Name: "./", Typeflag: tar.TypeDir},
		tar.Header{Name: "./env/lib/real", Size: 4},
		tar.Header{Name: "env/hard", Typeflag: tar.TypeLink, Linkname: "./env/lib/real"},
		tar.Header{Name: "env/bin/soft", Typeflag: tar.TypeSymlink, Linkname: "../hard"}))
	if data, _ := os.ReadFile(filepath.Join(parent, "folder/env/bin/soft")); string(data) != "data" || err != nil {
		t.Errorf("got %q and %v", data, err)
	}
}

func TestAnArchiveStaysInItsFolderAndWithinTheLimit(t *testing.T) {
	parent := t.TempDir()
	for name, c := range map[string]struct {
		kind    string
		archive []byte
		want    string
	}{
		"dots":      {".tar", tarOf(t, tar.Header{Name: "../escaped", Size: 4}), "outside its folder"},
		"absolute":  {".tar", tarOf(t, tar.Header{Name: parent + "/escaped", Size: 4}), "outside its folder"},
		"symlink":   {".tar", tarOf(t, tar.Header{Name: "up", Typeflag: tar.TypeSymlink, Linkname: parent}, tar.Header{Name: "up/escaped", Size: 4}), "escapes"},
		"overwrite": {".tar", tarOf(t, tar.Header{Name: "f", Typeflag: tar.TypeSymlink, Linkname: "../escaped"}, tar.Header{Name: "f", Size: 4}), "escapes"},
		"huge tar":  {".tar", tarOf(t, tar.Header{Name: "big", Size: MaxUnpackedBytes + 1}), "8.0 GiB"},
		"zip dots":  {".zip", zipOf(t, zip.FileHeader{Name: "a/../../escaped"}), "outside its folder"},
		"huge zip":  {".zip", zipOf(t, zip.FileHeader{Name: "big", UncompressedSize64: 1 << 62}), "8.0 GiB"},
		"not gzip":  {".tgz", []byte("plain text, not an archive"), "gzip"},
	} {
		err := unpackIn(t, parent, c.kind, c.archive)
		if entries, _ := os.ReadDir(parent); err == nil || !strings.Contains(err.Error(), c.want) || len(entries) != 1 {
			t.Errorf("%s: got %v and %d entries, want %q and only the folder", name, err, len(entries), c.want)
		}
	}
}
