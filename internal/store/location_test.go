package store_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/store"
	"github.com/kubereduce/kubereduce/internal/store/storetest"
)

func at(t *testing.T, text string) store.Location {
	t.Helper()
	if text == "" {
		return store.Location{}
	}
	location, err := store.Parse(text, store.Location{})
	if err != nil {
		t.Fatal(err)
	}
	return location
}

func TestParse(t *testing.T) {
	here := storetest.Files(t).Root.String()
	t.Chdir(here)
	for _, c := range []struct{ text, base, want string }{
		{"in/../a b/", "", here + "/a b"},
		{"in", "file:///", here + "/in"},
		{"/", "", "/"},
		{"file:/x//y", "s3://b", "/x/y"},
		{"file:///x", "", "/x"},
		{"file://localhost/x", "", "/x"},
		{"s3://b", "", "s3://b/"},
		{"S3A://b/k/", "", "s3://b/k"},
		{"gs://b/a?c#d%20", "s3://other", "gs://b/a?c#d%20"},
		{"/input", "s3://b/home", "s3://b/home/input"},
		{"input", "/data", "/data/input"},
	} {
		if got, err := store.Parse(c.text, at(t, c.base)); err != nil || got.String() != c.want {
			t.Errorf("Parse(%q, %q) = %q, %v; want %q", c.text, c.base, got, err, c.want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for text, want := range map[string]string{
		" ":                    "empty",
		"hdfs://name/x":        "not supported",
		"file://relative/x":    "absolute",
		"s3:///x":              "no bucket",
		"s3://b?region=x":      "-bucket",
		"s3://id:hunter2@b/x":  "credentials",
		"s3://id:hunter2/x@b":  "credentials",
		"ftp://id:hunter2@b/x": "not supported",
	} {
		_, err := store.Parse(text, store.Location{})
		if failure.KindOf(err) != failure.Usage || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("Parse(%q) fails with %v, want a usage error with %q and no secret", text, err, want)
		}
	}
}

func TestContains(t *testing.T) {
	for _, c := range []struct {
		outer, inner string
		want         bool
	}{
		{"/out", "/out", true}, {"/out", "/out/a/b", true}, {"s3://b", "s3://b/x", true},
		{"/out", "/out2", false}, {"/out/a", "/out", false}, {"s3://b", "gs://b/x", false}, {"s3://b", "s3://c/x", false},
	} {
		if got := at(t, c.outer).Contains(at(t, c.inner)); got != c.want {
			t.Errorf("%s contains %s: got %v", c.outer, c.inner, got)
		}
	}
}

func TestNameAndDir(t *testing.T) {
	file := at(t, "s3://b/k")
	if file.Name() != "k" || !file.Dir().IsRoot() || file.Dir().Dir() != file.Dir() || file.URI() != "s3://b/k" {
		t.Errorf("%s has name %q, folder %s and URI %s", file, file.Name(), file.Dir(), file.URI())
	}
	if got := at(t, "/a b").URI(); got != "file:/a b" {
		t.Errorf("the URI is %q", got)
	}
}

func TestRealFollowsLinksAsFarAsTheyExist(t *testing.T) {
	root := storetest.Files(t).Root
	if err := os.Symlink(".", root.Join("link").String()); err != nil {
		t.Fatal(err)
	}
	if got, want := root.Join("link/new/file").Real(), root.Join("new/file"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestLocationSurvivesJSON(t *testing.T) {
	for _, text := range []string{"", "/", "/caf\xe9/100%", "s3://b", "gs://b.c_d/a b?c#d%41"} {
		data, err := json.Marshal(at(t, text))
		var got store.Location
		if err == nil {
			err = json.Unmarshal(data, &got)
		}
		if err != nil || got != at(t, text) {
			t.Errorf("%q comes back from %s as %q, %v", text, data, got, err)
		}
	}
}
