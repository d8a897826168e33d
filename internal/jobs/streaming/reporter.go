package streaming

import (
	"bufio"
	"bytes"
	"errors"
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
	// add raises a counter, and touch shows that the script is alive.
	add   func(group, name string, amount int64)
	touch func()

	// amounts holds what has been counted since the last flush, by "group,name".
	amounts map[string]*int64
	logged  []byte
	tail    []byte
}

func (r *reporter) read(stderr io.Reader) {
	r.amounts = map[string]*int64{}
	lines := bufio.NewReaderSize(stderr, stderrBuffer)
	for atStart := true; ; {
		line, err := lines.ReadSlice('\n')
		whole := !errors.Is(err, bufio.ErrBufferFull)
		if atStart && whole {
			r.takeLine(line)
		} else {
			r.logged = append(r.logged, line...)
		}
		atStart = whole
		// Flushing only before a wait makes a line for every record cheap.
		if buffered, _ := lines.Peek(lines.Buffered()); err != nil || bytes.IndexByte(buffered, '\n') < 0 {
			r.flush()
		}
		if err != nil && whole {
			return
		}
	}
}

func (r *reporter) takeLine(line []byte) {
	for len(line) > 0 {
		// A lone CR ends a line too, as after a progress bar.
		size := len(line)
		if cr := bytes.IndexByte(line, '\r'); cr >= 0 && cr+1 < size && line[cr+1] != '\n' {
			size = cr + 1
		}
		if !r.obey(line[:size]) {
			r.logged = append(r.logged, line[:size]...)
		}
		line = line[size:]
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
	r.touch()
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
