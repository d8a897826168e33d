package store

import (
	"cmp"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/kubereduce/kubereduce/internal/failure"
)

// The schemes of a Location.
const (
	File = "file"
	S3   = "s3"
	GCS  = "gs"
)

// Location names a file or folder on any store. Nothing in it is escaped, so
// ?, # and % are ordinary characters.
type Location struct {
	Scheme string
	// Bucket is empty for local files.
	Bucket string
	// Key has no slash at either end. For local files it starts at the root.
	Key string
}

var (
	schemePattern = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]*)://`)
	// cleanedURL is what path libraries make of a URL.
	cleanedURL = regexp.MustCompile(`(?i)^(s3[an]?|gs|hdfs):/`)
)

// Parse reads a plain path or a file:, s3://, s3a:// or gs:// location. A plain
// path, absolute or not, is taken inside base unless that is the zero Location.
func Parse(text string, base Location) (Location, error) {
	if strings.TrimSpace(text) == "" {
		return Location{}, failure.Usage.Errorf("a location is empty")
	}
	match := schemePattern.FindStringSubmatch(text)
	switch {
	case match == nil && strings.HasPrefix(text, "file:/"):
		return localPath(strings.TrimPrefix(text, "file:"))
	case match == nil && cleanedURL.MatchString(text):
		meant, err := Parse(strings.Replace(text, ":/", "://", 1), base)
		return Location{}, cmp.Or(err, failure.Usage.Errorf("%q lacks a slash; write %s", text, meant))
	case match == nil && (base.IsZero() || base == Location{Scheme: File}):
		return localPath(text)
	case match == nil:
		return base.Join(text), nil
	}

	bucket, key, _ := strings.Cut(text[len(match[0]):], "/")
	var scheme string
	switch strings.ToLower(match[1]) {
	case File:
		if bucket != "" && bucket != "localhost" {
			return Location{}, failure.Usage.Errorf("%q: write file:///absolute/path, or a plain path", text)
		}
		return localPath("/" + key)
	case S3, "s3a", "s3n":
		scheme = S3
	case GCS:
		scheme = GCS
	default:
		return Location{}, failure.Usage.Errorf("%s:// is not supported; use a plain path, file://, s3:// or gs://", match[1])
	}
	switch {
	case bucket == "":
		return Location{}, failure.Usage.Errorf("%q names no bucket", text)
	// A secret key may hold a slash, which puts the @ after it.
	case strings.Contains(bucket, "@"), strings.Contains(bucket, ":") && strings.Contains(key, "@"):
		return Location{}, failure.Usage.Errorf("a %s:// location holds credentials; give them in the environment", scheme)
	case strings.Contains(bucket, "?"):
		return Location{}, failure.Usage.Errorf("%q: a bucket's options go in -bucket, not in a location", text)
	}
	return Location{Scheme: scheme, Bucket: bucket}.Join(key), nil
}

func localPath(name string) (Location, error) {
	absolute, err := filepath.Abs(name)
	return Location{Scheme: File}.Join(absolute), err
}

// IsZero reports whether l names nothing.
func (l Location) IsZero() bool { return l.Scheme == "" }

// IsLocal reports whether l is on the local file system.
func (l Location) IsLocal() bool { return l.Scheme == File }

// IsRoot reports whether l is a whole bucket or file system.
func (l Location) IsRoot() bool { return l.Key == "" }

// Join returns the location of names inside l.
func (l Location) Join(names ...string) Location {
	l.Key = path.Join("/", l.Key, path.Join(names...))[1:]
	return l
}

// Dir returns the folder that holds l.
func (l Location) Dir() Location { return l.Join("..") }

// Name returns the last element of l.
func (l Location) Name() string { return l.Key[strings.LastIndexByte(l.Key, '/')+1:] }

// Contains reports whether other is l or lies beneath it.
func (l Location) Contains(other Location) bool {
	return l.Scheme == other.Scheme && l.Bucket == other.Bucket &&
		(l.IsRoot() || l.Key == other.Key || strings.HasPrefix(other.Key, l.Key+"/"))
}

// Real returns l with local symbolic links followed, as far as l exists.
func (l Location) Real() Location {
	if !l.IsLocal() || l.IsRoot() {
		return l
	}
	if resolved, err := filepath.EvalSymlinks(l.String()); err == nil {
		return Location{Scheme: File}.Join(resolved)
	}
	return l.Dir().Real().Join(l.Name())
}

// String returns l as users write it: an absolute path or a URL.
func (l Location) String() string {
	switch l.Scheme {
	case "":
		return ""
	case File:
		return "/" + l.Key
	}
	return l.Scheme + "://" + l.Bucket + "/" + l.Key
}

// URI returns l as Hadoop shows it to scripts, with file: before a local path.
func (l Location) URI() string {
	if l.IsLocal() {
		return "file:" + l.String()
	}
	return l.String()
}

// MarshalText percent-encodes l, because JSON cannot hold a name that is not UTF-8.
func (l Location) MarshalText() ([]byte, error) {
	if l.IsZero() {
		return nil, nil
	}
	return (&url.URL{Scheme: l.Scheme, Host: l.Bucket, Path: "/" + l.Key}).MarshalBinary()
}

// UnmarshalText reverses MarshalText.
func (l *Location) UnmarshalText(text []byte) error {
	u, err := url.Parse(string(text))
	if err != nil {
		return err
	}
	*l = Location{Scheme: u.Scheme, Bucket: u.Host, Key: strings.TrimPrefix(u.Path, "/")}
	return nil
}
