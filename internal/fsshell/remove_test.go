package fsshell

import (
	"io"
	"testing"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/store"
)

// The shell has no store, so a broken guard panics and deletes nothing.
func TestRemoveRefusesRootsBeforeItLooks(t *testing.T) {
	for base, patterns := range map[store.Location][]string{
		{}: {"", " ", "/", "//", "/a/..", "file:///", "s3://b", "gs://b/", "/*", "/*/", "/u*/x", "/{a,b}", "file:///*", "file:/*"},
		{Scheme: store.S3, Bucket: "b", Key: "team/me"}: {"/", ".", "..", "s3://b/team", "/*", "/*/*"},
	} {
		for _, pattern := range patterns {
			err := Shell{Base: base, Stdout: io.Discard}.Remove(t.Context(), []string{pattern}, true, true)
			if failure.KindOf(err) != failure.Usage {
				t.Errorf("%q in %q: got %v, want a refusal", pattern, base, err)
			}
		}
	}
}
