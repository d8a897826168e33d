package streaming

import (
	"bytes"
	"io"
	"strconv"
	"strings"
)

const (
	stderrBuffer = 64 << 10
	// The end of a script's stderr that a failure shows.
	tailBytes = 2 << 10
	tailLines = 15
)

// reporter reads a script's stderr. It acts on reporter: lines, and logs the rest.
type reporter struct {
	prefix    []byte
	log       io.Writer
	setStatus func(string)
	add       func(group, name string, amount int64)

	// amounts holds what has been counted since the last flush, by "group,name".
	amounts map[string]*int64
	logged  []byte
	tail    []byte
}

func (r *reporter) read(stderr io.Reader) {
	r.amounts = map[string]*int64{}
	buffer := make([]byte, 0, stderrBuffer)
	for overlong := false; ; r.flush() {
		n, err := stderr.Read(buffer[len(buffer):cap(buffer)])
		rest := buffer[:len(buffer)+n]
		for size := lineSize(rest); size > 0; size = lineSize(rest) {
			r.take(rest[:size], overlong)
			rest, overlong = rest[size:], false
		}
		if err != nil {
			r.take(rest, overlong)
			r.flush()
			return
		}
		if len(rest) == cap(buffer) {
			r.take(rest, true)
			rest, overlong = nil, true
		}
		buffer = buffer[:copy(buffer[:cap(buffer)], rest)]
	}
}

// lineSize measures the first line with its ending, or returns 0. A lone CR is one too, as in a progress bar.
func lineSize(text []byte) int {
	end := bytes.IndexAny(text, "\r\n") + 1
	if end > 0 && text[end-1] == '\r' && end < len(text) && text[end] == '\n' {
		end++
	}
	return end
}

func (r *reporter) take(line []byte, overlong bool) {
	if overlong || !r.obey(line) {
		r.logged = append(r.logged, line...)
	}
}

// obey reports whether a line was a well-formed counter or status.
func (r *reporter) obey(line []byte) bool {
	line, ok := bytes.CutPrefix(line, r.prefix)
	if !ok {
		return false
	}
	if status, ok := bytes.CutPrefix(line, []byte("status:")); ok {
		r.setStatus(string(trimJava(status)))
		return true
	}
	line, ok = bytes.CutPrefix(line, []byte("counter:"))
	line = bytes.TrimRight(trimJava(line), ",")
	comma := bytes.LastIndexByte(line, ',')
	if !ok || comma < 0 {
		return false
	}
	amount, err := strconv.ParseInt(string(line[comma+1:]), 10, 64)
	total := r.amounts[string(line[:comma])]
	if err != nil || total == nil && bytes.Count(line, []byte{','}) != 2 {
		return false
	}
	if total == nil {
		total = new(int64)
		r.amounts[string(line[:comma])] = total
	}
	*total += amount
	return true
}

// trimJava is String.trim.
func trimJava(text []byte) []byte {
	for len(text) > 0 && text[0] <= ' ' {
		text = text[1:]
	}
	for len(text) > 0 && text[len(text)-1] <= ' ' {
		text = text[:len(text)-1]
	}
	return text
}

func (r *reporter) flush() {
	for names, amount := range r.amounts {
		group, name, _ := strings.Cut(names, ",")
		r.add(group, name, *amount)
	}
	clear(r.amounts)
	if len(r.logged) > 0 {
		_, _ = r.log.Write(r.logged) // the task's log never fails
		r.tail = append(r.tail, r.logged[max(0, len(r.logged)-tailBytes):]...)
		r.tail = r.tail[:copy(r.tail, r.tail[max(0, len(r.tail)-tailBytes):])]
		r.logged = r.logged[:0]
	}
}

// lastLines returns the end of what was logged.
func (r *reporter) lastLines() string {
	lines := strings.Split(strings.TrimRight(string(r.tail), "\r\n"), "\n")
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}
