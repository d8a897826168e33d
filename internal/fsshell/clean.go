package fsshell

import (
	"bytes"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/kubereduce/kubereduce/internal/console"
)

// CleanLine is console.Clean for text that must stay in one cell of one line.
func CleanLine(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(console.Clean(text), "\n", `\n`), "\t", `\t`)
}

// CleanWriter returns a writer that passes a stream through console.Clean. Close writes
// the last bytes, and leaves out open.
func CleanWriter(out io.Writer) io.WriteCloser { return &cleanWriter{out: out} }

type cleanWriter struct {
	out io.Writer
	// held may be the first half of a character, or of a CRLF.
	held []byte
}

func (w *cleanWriter) Write(p []byte) (int, error) {
	text := append(w.held, p...)
	end := len(bytes.TrimSuffix(text, []byte("\r")))
	for i := max(0, len(text)-utf8.UTFMax); i < end; i++ {
		if !utf8.FullRune(text[i:]) {
			end = i
		}
	}
	w.held = bytes.Clone(text[end:])
	_, err := io.WriteString(w.out, console.Clean(string(text[:end])))
	return len(p), err
}

func (w *cleanWriter) Close() error {
	_, err := io.WriteString(w.out, console.Clean(string(w.held)))
	return err
}
