package compress

import (
	"bufio"
	"bytes"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dsnet/compress/bzip2"
)

func bzip(t testing.TB, data []byte) []byte {
	var stream bytes.Buffer
	w, _ := bzip2.NewWriter(&stream, &bzip2.WriterConfig{Level: 1})
	if _, err := w.Write(data); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return stream.Bytes()
}

func bunzip(stream []byte) ([]byte, error) {
	r, err := newBzip2Reader(bufio.NewReader(bytes.NewReader(stream)), 64<<20)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}

func TestBzip2BlocksComeBackInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	text := make([]byte, 1500_000)
	for i := range text {
		text[i] = "abcdefgh,\n"[random.IntN(10)]
	}
	runs := bytes.Repeat([]byte{'z'}, 3*decodeAhead)
	got, err := bunzip(slices.Concat(bzip(t, text), bzip(t, nil), bzip(t, runs), bzip(t, text[:9])))
	if want := slices.Concat(text, runs, text[:9]); !bytes.Equal(got, want) || err != nil {
		t.Errorf("got %d bytes and %v, want %d", len(got), err, len(want))
	}
}

// A block lists the bytes that it uses as a bitmap, so some bytes spell a mark there.
func TestBzip2MarkInsideABlock(t *testing.T) {
	for _, mark := range []uint64{blockMark, endMark} {
		var data []byte
		for bit := range markBits {
			if mark>>(markBits-1-bit)&1 == 1 {
				data = append(data, byte(64+bit))
			}
		}
		stream := bzip(t, data)
		pieces := 0
		for scanner := newMarkScanner(bufio.NewReader(bytes.NewReader(stream))); !scanner.ended; pieces++ {
			_, _ = scanner.next()
		}
		if got, err := bunzip(stream); !bytes.Equal(got, data) || err != nil || pieces != 4 {
			t.Errorf("got %q and %v from %d pieces, want %q from 4", got, err, pieces, data)
		}
	}
}

func TestDamagedBzip2NeverGivesOtherBytes(t *testing.T) {
	first := bzip(t, []byte("one\n"))
	stream := slices.Concat(first, bzip(t, []byte("two\n")))
	for bit := range 8 * len(stream) {
		damaged := bytes.Clone(stream)
		damaged[bit/8] ^= 1 << (bit % 8)
		if got, err := bunzip(damaged); err == nil && string(got) != "one\ntwo\n" {
			t.Errorf("with bit %d flipped: got %q", bit, got)
		}
		if got, err := bunzip(stream[:bit/8]); err == nil && bit/8 != len(first) {
			t.Errorf("cut to %d bytes: got %q", bit/8, got)
		}
	}
}
