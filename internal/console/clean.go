package console

import (
	"bytes"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Clean spells out whatever in text could act on a terminal. Tabs and line ends stay.
func Clean(text string) string {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	var clean strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 || unicode.IsControl(r) && r != '\n' && r != '\t' || unicode.Is(unicode.Bidi_Control, r) {
			clean.WriteString(strings.Trim(strconv.Quote(text[:size]), `"`))
		} else {
			clean.WriteString(text[:size])
		}
		text = text[size:]
	}
	return clean.String()
}

// CleanLine is Clean for text that must stay in one cell of one line.
func CleanLine(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(Clean(text), "\n", `\n`), "\t", `\t`)
}

// CleanWriter returns a writer that passes a stream through Clean. Close writes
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
	_, err := io.WriteString(w.out, Clean(string(text[:end])))
	return len(p), err
}

func (w *cleanWriter) Close() error {
	_, err := io.WriteString(w.out, Clean(string(w.held)))
	return err
}
