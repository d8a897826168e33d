package store

import (
	"context"
	"fmt"
	"io"
	"sync"
	"unicode/utf8"

	"github.com/kubereduce/kubereduce/internal/failure"
)

// putMemory lets Put send any small file in one request.
const putMemory = 64 << 20

var errRootAsFile = failure.Usage.Errorf("a file needs a name")

// New returns the Store. Each of buckets is a URL with options for one bucket,
// such as s3://name?region=eu-west-1; other buckets get the defaults. Nothing
// is opened until it is used.
func New(buckets []string) (Store, error) {
	r := &router{options: map[Location]options{}}
	for _, text := range buckets {
		root, opts, err := parseBucket(text)
		if err != nil {
			return nil, failure.Usage.Mark(err)
		}
		r.options[root] = opts
	}
	return r, nil
}

// router hands each call to its bucket, and names the location in its error.
type router struct {
	options map[Location]options
	buckets sync.Map // a root Location to its func() (*bucket, error)
}

func rootOf(l Location) Location { return Location{Scheme: l.Scheme, Bucket: l.Bucket} }

func (r *router) bucket(l Location) (*bucket, error) {
	if l.IsZero() {
		return nil, failure.Usage.Errorf("the location is empty")
	}
	if !l.IsLocal() && !utf8.ValidString(l.Key) {
		return nil, failure.Usage.Errorf("a name in a bucket must be UTF-8")
	}
	root := rootOf(l)
	open, ok := r.buckets.Load(root)
	if !ok {
		open, _ = r.buckets.LoadOrStore(root, sync.OnceValues(func() (*bucket, error) {
			return openBucket(root, r.options[root])
		}))
	}
	return open.(func() (*bucket, error))()
}

// call is one thing done to one location.
type call struct {
	ctx  context.Context
	verb string
	at   Location
}

// report turns err into what the caller sees.
func (c call) report(err error) error {
	switch {
	case err == nil:
		return nil
	case c.ctx.Err() != nil:
		return c.ctx.Err()
	}
	return fmt.Errorf("%s %s: %w", c.verb, c.at, err)
}

func (r *router) run(c call, do func(*bucket) error) error {
	if err := c.ctx.Err(); err != nil {
		return err
	}
	b, err := r.bucket(c.at)
	if err == nil {
		err = do(b)
	}
	return c.report(err)
}

func (r *router) Stat(ctx context.Context, file Location) (object Object, err error) {
	err = r.run(call{ctx, "read", file}, func(b *bucket) error {
		found, err := b.stat(ctx, file)
		object = found.Object
		return err
	})
	return object, err
}

func (r *router) List(ctx context.Context, dir Location, prefix string) (objects []Object, err error) {
	err = r.run(call{ctx, "list", dir}, func(b *bucket) error {
		objects, err = b.list(ctx, dir, prefix)
		return err
	})
	return objects, err
}

func (r *router) Get(ctx context.Context, file Location) (data []byte, err error) {
	err = r.run(call{ctx, "read", file}, func(b *bucket) error {
		data, err = b.get(ctx, file)
		return err
	})
	return data, err
}

func (r *router) Open(ctx context.Context, object Object, span Range) (reader io.ReadCloser, err error) {
	c := call{ctx, "read", object.Location}
	err = r.run(c, func(b *bucket) error {
		if span.Offset < 0 || span.Length < 0 {
			return fmt.Errorf("%d bytes at offset %d is not a range", span.Length, span.Offset)
		}
		if span.Length > 0 && span.Length > object.Size-span.Offset {
			return ErrChanged
		}
		reader = reportingReader{b.open(ctx, object, span), c}
		return nil
	})
	return reader, err
}

func (r *router) Put(ctx context.Context, file Location, data []byte) error {
	w, err := r.Create(ctx, file, putMemory)
	if err != nil {
		return err
	}
	defer w.Abort()
	if _, err := w.Write(data); err != nil {
		return err
	}
	return w.Commit()
}

func (r *router) Create(ctx context.Context, file Location, memory int64) (writer Writer, err error) {
	c := call{ctx, "write", file}
	err = r.run(c, func(b *bucket) error {
		if file.IsRoot() {
			return errRootAsFile
		}
		d, err := b.backend.create(ctx, file, memory)
		if err == nil {
			writer = &fileWriter{draft: d, call: c}
		}
		return err
	})
	return writer, err
}

func (r *router) Delete(ctx context.Context, objects ...Object) error {
	groups := map[Location][]Object{}
	for _, object := range objects {
		root := rootOf(object.Location)
		groups[root] = append(groups[root], object)
	}
	for _, group := range groups {
		c := call{ctx, "delete", group[0].Location}
		if len(group) > 1 {
			c.verb = fmt.Sprintf("delete %d files, the first of them", len(group))
		}
		if err := r.run(c, func(b *bucket) error { return b.backend.remove(ctx, group) }); err != nil {
			return err
		}
	}
	return nil
}

func (r *router) AbortUploads(ctx context.Context, dir Location) error {
	if dir.Scheme != S3 {
		return nil
	}
	return r.run(call{ctx, "abort the uploads in", dir}, func(b *bucket) error {
		_, err := b.abortUploads(ctx, dir)
		return err
	})
}

func (r *router) RemoveAll(ctx context.Context, dir Location) error {
	return r.run(call{ctx, "delete", dir}, func(b *bucket) error {
		switch {
		case dir.IsRoot():
			return failure.Usage.Errorf("a whole bucket or file system is never deleted")
		case dir.IsLocal():
			return removeFolder(dir)
		}
		return b.removePrefix(ctx, dir)
	})
}

func (r *router) Prune(ctx context.Context, dir Location) error {
	if !dir.IsLocal() {
		return nil
	}
	return call{ctx, "delete", dir}.report(pruneFolder(dir))
}

func (r *router) Stage(ctx context.Context, final, ticket Location, memory int64) (writer StageWriter, err error) {
	c := call{ctx, "write", final}
	err = r.run(c, func(b *bucket) error {
		if final.IsRoot() {
			return errRootAsFile
		}
		if rootOf(ticket) != b.root {
			return fmt.Errorf("its ticket %s is on another store", ticket)
		}
		d, err := b.backend.stage(ctx, final, ticket, memory)
		if err == nil {
			writer = &stageWriter{fileWriter{draft: d, call: c}, ticket}
		}
		return err
	})
	return writer, err
}

func (r *router) Publish(ctx context.Context, staged Staged) error {
	return r.run(call{ctx, "publish", staged.Final}, func(b *bucket) error {
		return revokedIfGone(b.backend.publish(ctx, staged))
	})
}

func (r *router) Revoke(ctx context.Context, ticket Location) error {
	return r.run(call{ctx, "revoke", ticket}, func(b *bucket) error { return b.backend.revoke(ctx, ticket) })
}

func (r *router) Lock(ctx context.Context, dir Location) (unlock func(), err error) {
	if !dir.IsLocal() {
		return func() {}, nil
	}
	unlock, err = lockFolder(ctx, dir)
	return unlock, call{ctx, "lock", dir}.report(err)
}

type reportingReader struct {
	io.ReadCloser
	call call
}

func (r reportingReader) Read(p []byte) (int, error) {
	if err := r.call.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := r.ReadCloser.Read(p)
	if err == io.EOF { // An error that wraps io.EOF is not the end of the data.
		return n, io.EOF
	}
	return n, r.call.report(err)
}
