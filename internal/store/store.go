// Package store reads and writes objects on local files, S3 and GCS. It is the
// only importer of gocloud.dev and the cloud SDKs.
//
// Every operation retries what is worth retrying. An error that comes back
// names its location and has a [failure.Kind]: Usage for wrong credentials, a
// missing bucket or a refused write, Permanent for a full disk, and Outage once
// the retries are spent.
package store

import (
	"context"
	"errors"
	"io"
	"time"
)

var (
	// ErrNotFound is a missing object. It never stands for a refusal or a missing bucket.
	ErrNotFound = errors.New("no such file")
	// ErrChanged is an object that is no longer the version, or the size, that was asked for.
	ErrChanged = errors.New("it has changed since it was listed")
	// ErrRevoked is a staged object that can no longer be published.
	ErrRevoked = errors.New("its staged data is gone")
)

// Object is one version of a stored file, or a folder in a listing.
type Object struct {
	Location Location `json:"location"`
	Size     int64    `json:"size"`
	// Version changes when the content does. Empty means any version.
	Version string `json:"version,omitempty"`
	// Gzipped marks an object kept with Content-Encoding: gzip. It is read as stored.
	Gzipped  bool      `json:"gzipped,omitempty"`
	Modified time.Time `json:"-"`
	IsDir    bool      `json:"-"`
}

// Range selects bytes of an object.
type Range struct {
	Offset, Length int64
	// Ahead is the memory that may hold bytes fetched before they are read.
	// Zero asks for one plain stream.
	Ahead int64
}

// Staged is a complete object that no reader can see yet.
type Staged struct {
	// Ticket exists until the object is published or revoked.
	Ticket Location `json:"ticket"`
	Final  Location `json:"final"`
	Size   int64    `json:"size"`
	// Proof tells this object from any other at Final, even one with the same bytes.
	Proof string `json:"proof"`
}

// Writer writes one object, of which nothing is visible before Commit. Abort
// discards it, also after the context has ended, and does nothing after a
// Commit that succeeded, so defer it.
type Writer interface {
	io.Writer
	Commit() error
	Abort()
}

// StageWriter is a Writer whose object stays invisible until it is published.
// Finish makes the data durable.
type StageWriter interface {
	io.Writer
	Finish() (Staged, error)
	Abort()
}

// Store reaches every location. It is safe for concurrent use.
type Store interface {
	// Stat describes a file. A folder is ErrNotFound.
	Stat(ctx context.Context, file Location) (Object, error)
	// List returns the files and folders directly in dir whose names start with
	// prefix, sorted by name. A missing folder, or a file, lists as empty.
	List(ctx context.Context, dir Location, prefix string) ([]Object, error)

	// Get reads a small file whole.
	Get(ctx context.Context, file Location) ([]byte, error)
	// Open reads exactly r of that version of the object, or fails with
	// ErrChanged or ErrNotFound. It does not wait for the network, so errors may
	// come from Read, and with r.Ahead it starts fetching at once.
	Open(ctx context.Context, object Object, r Range) (io.ReadCloser, error)

	// Put replaces a small file in one step.
	Put(ctx context.Context, file Location, data []byte) error
	// Create starts a file of any size, buffering about memory bytes at most.
	Create(ctx context.Context, file Location, memory int64) (Writer, error)

	// Delete removes files. It leaves alone one that is missing or, if the
	// Object has a Version, one that has been replaced since.
	Delete(ctx context.Context, objects ...Object) error
	// AbortUploads discards what Create has sent to S3 of the unfinished files
	// beneath dir, whose writers may be dead.
	AbortUploads(ctx context.Context, dir Location) error
	// RemoveAll removes a folder with all it holds, unfinished files too. It refuses a root.
	RemoveAll(ctx context.Context, dir Location) error
	// Prune removes a local folder if it is empty. Buckets have no empty folders.
	Prune(ctx context.Context, dir Location) error

	// Stage starts a file that will appear at final when it is published. The
	// ticket, on the same store, exists from now on, so that anyone can revoke it.
	Stage(ctx context.Context, final, ticket Location, memory int64) (StageWriter, error)
	// Publish makes a staged file visible and durable, replacing what was there,
	// with no data passing through this process. It can be repeated, by any
	// process: it fails with ErrRevoked unless this very file ends up at Final.
	Publish(ctx context.Context, staged Staged) error
	// Revoke discards a staged file, finished or not, and its ticket. Once it
	// returns, the file is either published already or never will be.
	Revoke(ctx context.Context, ticket Location) error

	// Lock holds an OS lock on a local folder, waiting for it until ctx ends.
	// On a bucket, or where the file system has no locks, it holds nothing.
	Lock(ctx context.Context, dir Location) (unlock func(), err error)
}
