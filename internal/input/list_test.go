package input_test

import (
	"os"
	"strings"
	"testing"

	"github.com/kubereduce/kubereduce/internal/conf"
	"github.com/kubereduce/kubereduce/internal/input"
	"github.com/kubereduce/kubereduce/internal/store"
	"github.com/kubereduce/kubereduce/internal/store/storetest"
)

func TestFiles(t *testing.T) {
	recursive, flat := conf.Conf{conf.Recursive: "true"}, conf.Conf{conf.IgnoreSubfolders: "true"}
	cases := []struct {
		input   string
		options conf.Conf
		want    string
	}{
		{"in", nil, "in/a in/b"},
		{"in/b,in", nil, "in/b in/a in/b"},
		{"in*", nil, "in/a in/b in2/c"},
		{"{in2/c,in/{b,a},nothing}", nil, "in/a in/b in2/c"},
		{"in/[^a]", nil, "in/b"},
		{"*/?", flat, "deep/d in/a in/b in2/c"},
		{"odd/x[1]", nil, "odd/x[1]"},
		{"odd/Jan 1, 2008", nil, "odd/Jan 1, 2008"},
		{"deep", recursive, "deep/d deep/sub/e"},
		{"deep", flat, "deep/d"},
		{"o*", nil, "odd/Jan 1, 2008 odd/x[1]"},
		{"deep", nil, "error: holds a folder"},
		{"in,i", nil, "error: does not exist"},
		{"in/_c", nil, "error: hidden"},
		{"out/part", nil, "error: this run writes"},
		{"in,", nil, "error: empty"},
	}
	for name, server := range map[string]storetest.Server{"files": storetest.Files(t), "s3": storetest.S3(t)} {
		s, base := server.Store(t), server.Root.Join("a [base]")
		for _, file := range []string{"in/a", "in/b", "in/_c", "in/.d", "in2/c", "deep/d", "deep/sub/e", "deep/_sub/f", "odd/x[1]", "odd/Jan 1, 2008", "out/part"} {
			must(0, s.Put(t.Context(), base.Join(file), []byte("x")))
		}
		for _, c := range cases {
			search := input.Search{Inputs: []string{c.input}, Base: base, IsOurs: base.Join("out").Contains}
			found, err := must(input.FormatOf(c.options, true)).Files(t.Context(), s, search)
			var names []string
			for _, file := range found {
				names = append(names, strings.TrimPrefix(file.Location.Key, base.Key+"/"))
			}
			cause, wantsError := strings.CutPrefix(c.want, "error: ")
			if got := strings.Join(names, " "); wantsError != (err != nil) || err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), cause) {
				t.Errorf("%s, %q: got %q and %v, want %q", name, c.input, got, err, c.want)
			}
		}
	}
}

func TestALinkLoopIsRefused(t *testing.T) {
	dir := t.TempDir()
	must(0, os.Symlink(dir, dir+"/again"))
	search := input.Search{Inputs: []string{dir}, IsOurs: func(store.Location) bool { return false }}
	_, err := must(input.FormatOf(conf.Conf{conf.Recursive: "true"}, true)).Files(t.Context(), files, search)
	if err == nil || !strings.Contains(err.Error(), "is a link to a folder that holds it") {
		t.Errorf("got %v", err)
	}
}
