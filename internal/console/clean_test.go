package console

import (
	"slices"
	"strings"
	"testing"
)

func TestCleanWriterDoesNotDependOnHowWritesAreCut(t *testing.T) {
	const text, want = "é\r\n😀\x1b[2J\u009b\xff\r.\xe2\x82", "é\n😀" + `\x1b[2J\u009b\xff\r.\xe2\x82`
	for size := 1; size <= len(text); size++ {
		var out strings.Builder
		w := CleanWriter(&out)
		for piece := range slices.Chunk([]byte(text), size) {
			_, _ = w.Write(piece)
		}
		if err := w.Close(); err != nil || out.String() != want {
			t.Errorf("in pieces of %d: got %q, %v", size, out.String(), err)
		}
	}
}
