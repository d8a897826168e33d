package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"gocloud.dev/blob"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/parallel"
	"github.com/kubereduce/kubereduce/internal/store/osblob"
)

// contentType is always set, or gocloud would hold back the first bytes to guess one.
const contentType = "application/octet-stream"

// bucket is a cloud bucket or the local file system, behind gocloud.
type bucket struct {
	root    Location
	blob    *blob.Bucket
	backend backend
	timing  timing
	// answered is set by any reply from the endpoint, exists by any success.
	answered, exists atomic.Bool
}

// backend is what gocloud cannot do alike on every store.
type backend interface {
	dialect

	create(ctx context.Context, file Location, memory int64) (draft, error)
	remove(ctx context.Context, objects []Object) error

	stage(ctx context.Context, final, ticket Location, memory int64) (draft, error)
	publish(ctx context.Context, staged Staged) error
	revoke(ctx context.Context, ticket Location) error
}

// dialect translates between gocloud's calls and one store's own terms.
type dialect interface {
	// exact returns the hook that aims a call at this very key, which gocloud
	// would escape, and at this version unless that is empty.
	exact(key, version string) hook
	// describe reads what gocloud leaves out of a reader or a listed object.
	describe(as func(any) bool) entry
	// head makes one request for a file's attributes. gocloud's has no hook.
	head(ctx context.Context, file Location) (entry, error)
	// explain puts the error of one request in the words and kinds of this package.
	explain(err error) error
}

// hook is the type of gocloud's BeforeRead, BeforeList and their like.
type hook = func(as func(any) bool) error

// entry is an Object with what only this package needs to know of it.
type entry struct {
	Object
	proof string
	// skipped is set if a reply to a read starts after the object's first byte.
	skipped bool
}

func openBucket(root Location, opts options) (*bucket, error) {
	b := &bucket{root: root, timing: opts.timing.orDefault()}
	var err error
	switch root.Scheme {
	case File:
		openFiles(b)
	case S3:
		err = openS3(b, opts)
	case GCS:
		err = openGCS(b, opts)
	default:
		err = errors.ErrUnsupported
	}
	return b, failure.Usage.Mark(err)
}

// blobKey spells a key so that gocloud accepts it, whatever its bytes. The
// local driver reverses this; on a bucket, [dialect.exact] overrides it.
func blobKey(key string) string { return url.PathEscape(key) }

func (b *bucket) stat(ctx context.Context, file Location) (found entry, err error) {
	if file.IsRoot() {
		return entry{}, ErrNotFound
	}
	err = b.retry(ctx, file, func(ctx context.Context) error {
		found, err = b.backend.head(ctx, file)
		return err
	})
	if err != nil {
		return entry{}, err
	}
	found.Location = file
	return found, nil
}

// expect fails with ErrNotFound or ErrChanged unless file is the one with this proof.
func (b *bucket) expect(ctx context.Context, file Location, proof string) (entry, error) {
	found, err := b.stat(ctx, file)
	if err == nil && (proof == "" || found.proof != proof) {
		err = ErrChanged
	}
	return found, err
}

// scan yields the keys that start with prefix, folded into folders at delimiter.
func (b *bucket) scan(ctx context.Context, prefix, delimiter string, yield func(Object)) error {
	items := b.blob.List(&blob.ListOptions{Prefix: blobKey(prefix), Delimiter: delimiter, BeforeList: b.backend.exact(prefix, "")})
	for {
		var item *blob.ListObject
		err := b.retry(ctx, Location{}, func(ctx context.Context) (err error) {
			// A cut reply can wrap io.EOF. Only the bare value ends a listing.
			if item, err = items.Next(ctx); err == io.EOF {
				return nil
			}
			return err
		})
		if errors.Is(err, ErrNotFound) {
			return errNoBucket
		} else if err != nil || item == nil {
			return err
		}
		object := b.backend.describe(item.As).Object
		object.Location.Scheme, object.Location.Bucket = b.root.Scheme, b.root.Bucket
		object.Size, object.Modified, object.IsDir = item.Size, item.ModTime, item.IsDir
		yield(object)
	}
}

func folderPrefix(dir Location) string {
	if dir.IsRoot() {
		return ""
	}
	return dir.Key + "/"
}

func (b *bucket) list(ctx context.Context, dir Location, prefix string) ([]Object, error) {
	var objects []Object
	wanted := folderPrefix(dir) + prefix
	if prefix == "." || prefix == ".." {
		prefix = "" // MinIO would take it for a step in a path.
	}
	err := b.scan(ctx, folderPrefix(dir)+prefix, "/", func(object Object) {
		key, slashed := strings.CutSuffix(object.Location.Key, "/")
		// Consoles mark a folder with an empty object whose key ends in a slash.
		marker := slashed && !object.IsDir
		if !marker && !osblob.IsTemporary(object.Location.Name()) && key != dir.Key && strings.HasPrefix(key, wanted) {
			object.Location.Key = key
			objects = append(objects, object)
		}
	})
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(objects, byKey)
	return objects, nil
}

func byKey(a, b Object) int { return cmp.Compare(a.Location.Key, b.Location.Key) }

// abortUploads revokes the tickets that unfinished files have beneath dir, and returns all other objects there.
func (b *bucket) abortUploads(ctx context.Context, dir Location) (objects []Object, err error) {
	var tickets []Location
	err = b.scan(ctx, folderPrefix(dir), "", func(object Object) {
		if osblob.IsTemporary(object.Location.Name()) {
			tickets = append(tickets, object.Location)
		} else {
			objects = append(objects, Object{Location: object.Location})
		}
	})
	return objects, cmp.Or(err, parallel.Each(ctx, parallel.Requests, tickets, b.backend.revoke))
}

func (b *bucket) removePrefix(ctx context.Context, dir Location) error {
	objects, err := b.abortUploads(ctx, dir)
	if err != nil {
		return err
	}
	return b.backend.remove(ctx, objects)
}

func (b *bucket) removeTicket(ctx context.Context, ticket Location) error {
	return b.backend.remove(ctx, []Object{{Location: ticket}})
}

func (b *bucket) newReader(ctx context.Context, file Location, version string, offset, length int64) (*blob.Reader, error) {
	if file.IsRoot() {
		return nil, ErrNotFound
	}
	opts := &blob.ReaderOptions{BeforeRead: b.backend.exact(file.Key, version)}
	return b.blob.NewRangeReader(withoutResuming(ctx), blobKey(file.Key), offset, length, opts)
}

func (b *bucket) get(ctx context.Context, file Location) ([]byte, error) {
	var data bytes.Buffer
	err := b.retry(ctx, file, func(ctx context.Context) error {
		reader, err := b.newReader(ctx, file, "", 0, -1)
		if err != nil {
			return err
		}
		defer reader.Close()
		data.Reset()
		data.Grow(int(reader.Size()) + bytes.MinRead)
		_, err = data.ReadFrom(reader)
		return err
	})
	if err != nil {
		return nil, err
	}
	return data.Bytes(), nil
}
