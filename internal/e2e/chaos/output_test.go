package chaos

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/kubereduce/kubereduce/internal/counters"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/store"
	"github.com/kubereduce/kubereduce/internal/store/storetest"
)

// saltScript makes no two attempts agree. Each writes its own salt on every line
// and adds it to a counter, and a mapper's keys are random. So any mixing of
// attempts loses or doubles a line, or parts the output from the counters.
const saltScript = `sleep 0.1
exec awk -v phase="$1" -v salt=$(($$ % 1000)) '
	BEGIN { srand(salt) }
	phase == "map" { printf "%08d\t", rand() * 100000000 }
	{ print $0, salt }
	END { print "reporter:counter:salts,sum," NR * salt > "/dev/stderr" }'
`

const inputFiles, linesPerFile = 4, 500

var oldResult = map[string]string{"_SUCCESS": "", "part-00000": "old\n", "part-00009": "old\n"}

// output is a trial's folder, reached with no faults.
type output struct {
	t        *testing.T
	server   storetest.Server
	store    store.Store
	dir, out store.Location
	sorted   bool
}

func newOutput(t *testing.T, server storetest.Server, s store.Store, dir store.Location) *output {
	o := &output{t: t, server: server, store: s, dir: dir, out: dir.Join("out")}
	for file := range inputFiles {
		var lines []byte
		for line := range linesPerFile {
			lines = fmt.Appendln(lines, file*linesPerFile+line)
		}
		o.must(s.Put(t.Context(), dir.Join("in", strconv.Itoa(file)), lines))
	}
	return o
}

func (o *output) must(err error) {
	o.t.Helper()
	if err != nil {
		o.t.Fatal(err)
	}
}

func (o *output) writeOldResult() {
	for name, content := range oldResult {
		o.must(o.store.Put(o.t.Context(), o.out.Join(name), []byte(content)))
	}
}

func (o *output) list(dir store.Location) []store.Object {
	entries, err := o.store.List(o.t.Context(), dir, "")
	o.must(err)
	return entries
}

func (o *output) visible() map[string]string {
	files := map[string]string{}
	for _, entry := range o.list(o.out) {
		if !entry.IsDir {
			data, err := o.store.Get(o.t.Context(), entry.Location)
			if !protocol.IsAbsent(err) { // the last request of a killed coordinator may still be on its way
				o.must(err)
				files[entry.Location.Name()] = string(data)
			}
		}
	}
	return files
}

// isAboutToComplete reports whether a run has come as far as recording its success.
func (o *output) isAboutToComplete() bool { return !o.dir.IsLocal() && len(o.successes()) > 0 }

// successes returns the counters of the runs whose records say that they succeeded.
func (o *output) successes() (all []counters.Set) {
	for _, run := range o.list(o.out.Join(protocol.LogsName)) {
		record, err := protocol.Get[protocol.Record](o.t.Context(), o.store, run.Location.Join(protocol.RecordName), "")
		if protocol.IsAbsent(err) || err == nil && record.State != protocol.Succeeded {
			continue
		}
		o.must(err)
		totals, err := protocol.Get[counters.Set](o.t.Context(), o.store, run.Location.Join(protocol.CountersName), "")
		o.must(err)
		all = append(all, *totals)
	}
	return all
}

// checkAnswer reports whether there is a new _SUCCESS. If so, it requires the exact output and counters.
func (o *output) checkAnswer() (complete bool) {
	files := o.visible()
	if _, marked := files[protocol.SuccessName]; !marked || maps.Equal(files, oldResult) {
		return false
	}
	var keys []string
	var sum int64
	seen := map[int]bool{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		for line := range strings.Lines(files[name]) {
			var key string
			var number int
			var mapSalt, reduceSalt int64
			_, _ = fmt.Sscan(line, &key, &number, &mapSalt, &reduceSalt) // a map-only job has no second salt
			keys, seen[number], sum = append(keys, key), true, sum+mapSalt+reduceSalt
		}
	}
	const want = inputFiles * linesPerFile
	if len(keys) != want || len(seen) != want || o.sorted && !slices.IsSorted(keys) {
		o.t.Fatalf("the output has %d lines, %d of them distinct, and sorted is %t", len(keys), len(seen), slices.IsSorted(keys))
	}
	for _, totals := range o.successes() {
		if totals.Get(counters.Name{Group: "salts", Counter: "sum"}) == sum && totals.Get(counters.MapInputRecords) == want {
			return true
		}
	}
	o.t.Fatalf("no run that succeeded has the counters of the output, whose salts add up to %d", sum)
	return false
}

// checkTidy requires that no data is left over. It returns the number of empty
// uploads, which stay if their id is lost with a reply or a process.
func (o *output) checkTidy() (emptyUploads int) {
	left, err := store.Walk(o.t.Context(), o.store, o.out.Join(protocol.TemporaryName))
	if o.must(err); len(left) > 0 {
		o.t.Errorf("left behind: %v", left)
	}
	if o.dir.IsLocal() {
		return 0
	}
	client := o.server.S3Client()
	pending, err := client.ListMultipartUploads(o.t.Context(), &s3.ListMultipartUploadsInput{Bucket: &o.dir.Bucket})
	o.must(err)
	for _, upload := range pending.Uploads {
		if path.Dir(*upload.Key) != o.out.Key {
			continue
		}
		parts, err := client.ListParts(o.t.Context(), &s3.ListPartsInput{Bucket: &o.dir.Bucket, Key: upload.Key, UploadId: upload.UploadId})
		if o.must(err); len(parts.Parts) > 0 {
			o.t.Errorf("an upload to %s is pending, with data", *upload.Key)
		}
		emptyUploads++
	}
	return emptyUploads
}
