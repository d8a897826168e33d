package input_test

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"github.com/kubereduce/kubereduce/internal/compress"
	"github.com/kubereduce/kubereduce/internal/conf"
	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/input"
	"github.com/kubereduce/kubereduce/internal/store"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var files = must(store.New(nil))

func put(t testing.TB, name string, data []byte) store.Object {
	location := store.Location{Scheme: store.File}.Join(t.TempDir(), name)
	if err := os.WriteFile(location.String(), data, 0o644); err != nil {
		t.Fatal(err)
	}
	return must(files.Stat(t.Context(), location))
}

// read returns every record of a file as offset:text or, in blocks, as text alone.
func read(t testing.TB, file store.Object, options conf.Conf, streaming, inBlocks bool) (records []string, splits int, err error) {
	const memory = 1 << 10
	format := must(input.FormatOf(options, streaming))
	all, err := format.Splits(t.Context(), files, []store.Object{file}, memory)
	if err != nil {
		return nil, 0, err
	}
	var count int64
	reader := input.NewReader(t.Context(), files, format, all, memory, &count)
	defer reader.Close()
	for reader.NextSplit() {
		next := reader.Next
		if inBlocks {
			next = reader.NextBlock
		}
		for data, ok := next(); ok; data, ok = next() {
			if inBlocks {
				records = slices.AppendSeq(records, strings.Lines(string(data)))
			} else {
				records = append(records, fmt.Sprintf("%d:%s", reader.Offset(), data))
			}
		}
	}
	if !inBlocks && count != int64(len(records)) {
		t.Errorf("counted %d records of %d", count, len(records))
	}
	return records, len(all), reader.Err()
}

// wantRecords cuts a whole file the slow way.
func wantRecords(data, delimiter string, skipLength int) (withOffsets, asLines []string) {
	ending := regexp.MustCompile(`\r\n|\r|\n`).FindStringIndex
	if delimiter != "" {
		ending = func(text string) []int {
			if i := strings.Index(text, delimiter); i >= 0 {
				return []int{i, i + len(delimiter)}
			}
			return nil
		}
	}
	rest := strings.TrimPrefix(data, "\ufeff")
	for offset := 0; rest != ""; offset = len(data) - len(rest) {
		end := append(ending(rest), len(rest), len(rest))
		if skipLength == 0 || end[1] < skipLength {
			withOffsets = append(withOffsets, fmt.Sprintf("%d:%s", offset, rest[:end[0]]))
			asLines = slices.AppendSeq(asLines, strings.Lines(rest[:end[0]]+"\n"))
		}
		rest = rest[end[1]:]
	}
	return withOffsets, asLines
}

func checkSplits(t *testing.T, data, delimiter string, splitSize, skipLength uint8) {
	if skipLength %= 100; len(data) > 4000 || len(delimiter) > 8 || strings.HasPrefix(data, "\ufeff") && (skipLength > 0 || strings.ContainsAny(delimiter, "\ufeff\ufffd")) {
		t.Skip()
	}
	options := conf.Conf{conf.Maps: "10000", conf.MinSplitSize: strconv.Itoa(int(splitSize)), conf.RecordDelimiter: delimiter}
	if skipLength > 0 {
		options[conf.MaxLineLength] = strconv.Itoa(int(skipLength))
	}
	file := put(t, "in", []byte(data))
	records, lines := wantRecords(data, delimiter, int(skipLength))
	tooLong := slices.ContainsFunc(records, func(record string) bool { return len(record) > 128 })
	for inBlocks, want := range map[bool][]string{false: records, true: lines} {
		got, _, err := read(t, file, options, true, inBlocks)
		if err != nil && !tooLong || err == nil && !slices.Equal(got, want) {
			t.Fatalf("%q cut at %q in splits of %d, skipping %d: got %q and %v, want %q", data, delimiter, splitSize, skipLength, got, err, want)
		}
	}
}

func FuzzSplitsReadEveryRecordOnce(f *testing.F) {
	f.Add("\ufeffa\r\nb\rc\n\n\r\r\nlast", "", uint8(1), uint8(0))
	f.Add("\ufeff", "", uint8(1), uint8(0))
	f.Add("a|||b||", "||", uint8(2), uint8(0))
	f.Add("a</p>b\n</p></p>c</", "</p>", uint8(3), uint8(0))
	f.Add("ok\n"+strings.Repeat("long", 200)+"\r\nok\n", "", uint8(50), uint8(9))
	f.Fuzz(checkSplits)
}

func TestRandomSplitsReadEveryRecordOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{"\n", "\r", "\r\n", "a", "b", "ab", "abc", "|", "\ufeff", strings.Repeat("x", 20)}
	for range 600 {
		data := []byte("a")
		for range random.IntN(120) {
			data = append(data, pieces[random.IntN(len(pieces))]...)
		}
		delimiter := []string{"", "", "|", "ab", "abc", "||", "aba"}[random.IntN(7)]
		checkSplits(t, string(data), delimiter, uint8(1+random.IntN(200)), uint8(random.IntN(3)/2*random.IntN(30)))
	}
}

func TestLinesFromAPipeThatGivesAByteAtATime(t *testing.T) {
	lines := input.NewLines(100)
	lines.Reset(iotest.OneByteReader(strings.NewReader("\ufeffa\r\nb\r\rc\n\nd\r")))
	var got []string
	for line, ok := lines.Next(); ok; line, ok = lines.Next() {
		got = append(got, string(line))
	}
	if want := []string{"\ufeffa", "b", "", "c", "", "d"}; !slices.Equal(got, want) || lines.Err() != nil {
		t.Errorf("got %q and %v, want %q", got, lines.Err(), want)
	}
}

func encode(codecName, text string) (extension string, data []byte) {
	codec := compress.ForOutput(conf.Conf{conf.Compress: "true", conf.CompressCodec: codecName}.Reader())
	var buffer bytes.Buffer
	w := must(codec.NewWriter(&buffer))
	must(io.WriteString(w, text))
	must(0, w.Close())
	return codec.Extension, buffer.Bytes()
}

func TestCompressedFilesAreReadWholeOrRefused(t *testing.T) {
	for _, name := range []string{"gzip", "bzip2", "deflate", "zstd", "snappy", "lz4"} {
		extension, first := encode(name, "one\ntwo\n")
		_, empty := encode(name, "")
		_, second := encode(name, strings.Repeat("three\n", 2))
		joined := slices.Concat(first, empty, second)
		got, splits, err := read(t, put(t, "in"+extension, joined), conf.Conf{conf.Maps: "9"}, true, false)
		if want := []string{"0:one", "4:two", "8:three", "14:three"}; !slices.Equal(got, want) || splits != 1 || err != nil {
			t.Errorf("%s: got %q in %d splits and %v, want %q in one", name, got, splits, err, want)
		}
		for size := range len(first) {
			if got, _, err := read(t, put(t, "in"+extension, first[:size]), nil, false, false); failure.KindOf(err) != failure.Permanent {
				t.Errorf("%s cut to %d of %d bytes: got %q and %v, want a permanent failure", name, size, len(first), got, err)
			}
		}
	}
}

func TestNLineSplitsCountDecodedLines(t *testing.T) {
	const text = "\na\r\nbb\rccc\ndddd"
	extension, compressed := encode("gzip", text)
	for name, data := range map[string][]byte{"in": []byte(text), "in" + extension: compressed} {
		for perSplit, wantSplits := range map[string]int{"1": 5, "2": 3, "9": 1} {
			got, splits, err := read(t, put(t, name, data), conf.Conf{conf.InputFormat: input.NLineFormat, conf.LinesPerMap: perSplit}, true, false)
			if want, _ := wantRecords(text, "", 0); !slices.Equal(got, want) || splits != wantSplits || err != nil {
				t.Errorf("%s by %s: got %q in %d splits and %v, want %q in %d", name, perSplit, got, splits, err, want, wantSplits)
			}
		}
	}
}

func TestUTF16IsOneDecodedSplitForGoJobsAndBytesForStreaming(t *testing.T) {
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		file := put(t, "in", must(unicode.UTF16(order, unicode.UseBOM).NewEncoder().Bytes([]byte("연도\r\nb\r\n"))))
		got, splits, err := read(t, file, conf.Conf{conf.Maps: "5"}, false, false)
		if want := []string{"0:연도", "8:b"}; !slices.Equal(got, want) || splits != 1 || err != nil {
			t.Errorf("got %q in %d splits and %v, want %q in one", got, splits, err, want)
		}
		if got, _, _ := read(t, file, nil, true, false); !strings.Contains(got[0], "\xff") {
			t.Errorf("Streaming got %q, want the bytes as they are", got)
		}
	}
}

func TestSplitSizeFollowsHadoop(t *testing.T) {
	const mib = 1 << 20
	for _, c := range []struct {
		size    int64
		options conf.Conf
		want    []int64
	}{
		{0, nil, []int64{0}},
		{4 * mib, nil, []int64{4 * mib}},
		{20 * mib, nil, []int64{10 * mib, 10 * mib}},
		{390 * mib, nil, []int64{128 * mib, 128 * mib, 134 * mib}},
		{100, conf.Conf{conf.Maps: "3"}, []int64{33, 33, 34}},
		{20 * mib, conf.Conf{conf.MaxSplitSize: "1"}, []int64{10 * mib, 10 * mib}},
		{300 * mib, conf.Conf{conf.MinSplitSize: strconv.Itoa(200 * mib)}, []int64{200 * mib, 100 * mib}},
	} {
		var got []int64
		for _, split := range must(must(input.FormatOf(c.options, true)).Splits(t.Context(), files, []store.Object{{Size: c.size}}, mib)) {
			got = append(got, split.Length)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%d bytes with %v: got %v, want %v", c.size, c.options, got, c.want)
		}
	}
}
