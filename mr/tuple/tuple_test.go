package tuple_test

import (
	"bytes"
	"cmp"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/kubereduce/kubereduce/mr/tuple"
)

type row struct {
	text  string
	whole int64
	ratio float64
}

func TestKeysSortAsTheirFieldsAndReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	texts := []string{"", "\x00", "\x00\x00", "\x00\x01", "\x00\xff", "\x01", "a", "a\x00", "ab", "\xff", "\xff\xfe"}
	wholes := []int64{math.MinInt64, -1, 0, 1, 256, math.MaxInt64}
	ratios := []float64{math.Inf(-1), -2.5, -1e-300, math.Copysign(0, -1), 0, 1e-300, 2.5, math.Inf(1)}
	for range 20_000 {
		signs := [3]int{1 - 2*random.IntN(2), 1 - 2*random.IntN(2), 1 - 2*random.IntN(2)}
		newRow := func() (row, []byte) {
			r := row{texts[random.IntN(len(texts))], wholes[random.IntN(len(wholes))], ratios[random.IntN(len(ratios))]}
			var key tuple.Key
			for i, add := range []func(){func() { key.Text(r.text) }, func() { key.Int(r.whole) }, func() { key.Float(r.ratio) }} {
				if add(); signs[i] < 0 {
					key.Descending()
				}
			}
			return r, key.Encoded()
		}
		a, keyA := newRow()
		b, keyB := newRow()

		want := cmp.Or(signs[0]*strings.Compare(a.text, b.text), signs[1]*cmp.Compare(a.whole, b.whole), signs[2]*cmp.Compare(a.ratio, b.ratio))
		if got := bytes.Compare(keyA, keyB); got != want {
			t.Fatalf("%+v against %+v with signs %v is %d, want %d", a, b, signs, got, want)
		}
		if fields := tuple.Read(keyA); (row{fields.Text(), fields.Int(), fields.Float()}) != a {
			t.Fatalf("%+v with signs %v does not read back", a, signs)
		}
		group := tuple.Prefix(2)
		if same := bytes.Equal(keyA[:group(keyA)], keyB[:group(keyB)]); same != (a.text == b.text && a.whole == b.whole) {
			t.Fatalf("%+v and %+v: same group is %v", a, b, same)
		}
	}
}

func TestReadingTheWrongTypePanics(t *testing.T) {
	defer func() {
		if message, _ := recover().(string); !strings.Contains(message, "is no integer") {
			t.Errorf("got the panic %q", message)
		}
	}()
	tuple.Read(new(tuple.Key).Text("a").Encoded()).Int()
}
