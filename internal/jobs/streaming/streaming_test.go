package streaming

import (
	"bytes"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kubereduce/kubereduce/internal/conf"
)

func TestWords(t *testing.T) {
	for text, want := range map[string][]string{
		`a  b	c`:             {"a", "b\tc"},
		`a"b c"d`:            {"a", "b c", "d"},
		`'' "it's" 'say "'`:  {"it's", `say "`},
		`x 'open to the end`: {"x", "open to the end"},
		`a\ b $X | *`:        {`a\`, "b", "$X", "|", "*"},
		`'a''b'"c"`:          {"a", "b", "c"},
	} {
		if got := Words(text); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestKeyRanges(t *testing.T) {
	for spec, want := range map[string]string{
		"-k1": "ab.cde..f", "-k2": "cde..f", "-k 2,2": "cde", "-k1,2": "ab.cde", "-k2.2,2": "de", "-k1.2,1.5": "b.cd",
		"-k3,3": "", "-k4,9": "f", "-k2,2.99": "cde..f", "-k2,1": "", "-k5": "missing", "-k4.2": "missing",
	} {
		specs, err := parseKeySpecs(spec)
		if err != nil {
			t.Fatal(err)
		}
		got, ok := specs[0].of([]byte("ab.cde..f"), []byte("."))
		if !ok {
			got = []byte("missing")
		}
		if string(got) != want {
			t.Errorf("%s: got %q, want %q", spec, got, want)
		}
	}
	for _, spec := range []string{"-rn", "-k0", "-k1.0", "-k1f", "-k", "k1", "-k1,"} {
		if _, err := parseKeySpecs(spec); err == nil {
			t.Errorf("%s was accepted", spec)
		}
	}
}

var leadingNumber = regexp.MustCompile(`^(-?)(\d*)(?:\.(\d*))?`)

// compareSlowly is the comparator as it is specified.
func compareSlowly(o order, a, b []byte) int {
	number := func(text []byte) *big.Rat {
		match := leadingNumber.FindSubmatch(text)
		n, _ := new(big.Rat).SetString(fmt.Sprintf("%s0%s.%s0", match[1], match[2], match[3]))
		return n
	}
	for _, spec := range o.specs {
		textA, hasA := spec.of(a, o.separator)
		textB, hasB := spec.of(b, o.separator)
		result := strings.Compare(fmt.Sprint(hasA), fmt.Sprint(hasB))
		if hasA && hasB {
			if result = bytes.Compare(textA, textB); spec.numeric {
				result = number(textA).Cmp(number(textB))
			}
		}
		if spec.reverse {
			result = -result
		}
		if result != 0 {
			return result
		}
	}
	return bytes.Compare(a, b)
}

func FuzzSortKeysOrderAsTheComparatorDoes(f *testing.F) {
	keys := []string{"", "0", "-0", "-1", "-1.5", "-10", ".5", "0.50x", "7", "07\ta", "7\t\x00", "7\t\tb", "1e3", "+4", strings.Repeat("9", 120), "-" + strings.Repeat("9", 121)}
	for _, specs := range []string{"-n", "-r", "-k1,1nr -k2", "-r -k2,2 -k1.2,3.1n"} {
		for i, key := range keys {
			f.Add(specs, key, keys[(i+1)%len(keys)])
			f.Add(specs, key, keys[(i*7+3)%len(keys)])
		}
	}
	f.Fuzz(func(t *testing.T, specs, a, b string) {
		options := conf.Conf{conf.Comparator: "KeyFieldBasedComparator", conf.ComparatorOptions: specs}.Reader()
		o := orderOf(options)
		if options.Err() != nil {
			t.Skip()
		}
		keyA, keyB := o.encoder().encode([]byte(a)), o.encoder().encode([]byte(b))
		if got, want := bytes.Compare(keyA, keyB), compareSlowly(o, []byte(a), []byte(b)); got != want {
			t.Errorf("%q against %q under %s is %d, want %d", a, b, specs, got, want)
		}
		if got := string(o.original(keyA)); got != a {
			t.Errorf("%q comes back as %q", a, got)
		}
	})
}

func readStderr(text string) (counted map[string]int64, status, logged string) {
	var log strings.Builder
	counted = map[string]int64{}
	r := reporter{
		prefix: []byte("reporter:"), log: &log, setStatus: func(text string) { status = text },
		add: func(group, name string, amount int64) { counted[group+"/"+name] += amount },
	}
	r.read(strings.NewReader(text))
	return counted, status, log.String()
}

func TestReporterLines(t *testing.T) {
	malformed := " reporter:counter:g,n,1\nreporter:counter:g,n, 1\nreporter:counter:g,1\nreporter:counter:g,n,x,1\nreporter:counter:g,n,9223372036854775808\n" +
		strings.Repeat("x", stderrBuffer) + "reporter:counter:g,n,1\n"
	counted, status, logged := readStderr("reporter:counter: g,n,+2,, \r\n" + malformed + "50%\rreporter:status: half way\nreporter:counter:g, n,0\nreporter:counter:g,n,-5")
	if got := fmt.Sprint(counted); got != "map[g/ n:0 g/n:-3]" || status != "half way" || logged != malformed+"50%\r" {
		t.Errorf("got %s, the status %q and the log %.200q", got, status, logged)
	}
}

func TestReporterLinesThatOnlyCRsEnd(t *testing.T) {
	if counted, _, _ := readStderr(strings.Repeat("reporter:counter:g,n,1\r", 10_000)); counted["g/n"] != 10_000 {
		t.Errorf("got %v", counted)
	}
}

func FuzzReporterLogsAllThatItDoesNotObey(f *testing.F) {
	f.Add("plain\r\nreporter:counter:a,b,1\rreporter:status:")
	f.Add("reporter:counter:,,,\n\xff\r\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		counted, _, logged := readStderr(text)
		if len(counted) > strings.Count(text, "reporter:counter:") || !strings.Contains(text, "reporter:") && logged != text {
			t.Errorf("%q counted %v and logged %q", text, counted, logged)
		}
	})
}
