package input

import (
	"bytes"
	"io"
	"math"

	"github.com/kubereduce/kubereduce/internal/failure"
)

const bufferSize = 256 << 10 // stays in the L2 cache between the read and its use

var byteOrderMark = []byte("\xef\xbb\xbf")

// Lines cuts a stream into records with no copying: each is a slice of a reused
// buffer. LF, CRLF and a lone CR end a record unless a delimiter is set.
type Lines struct {
	// buffer holds, in order: records already returned, up to next; whole
	// records, up to whole; and the start of one more. Before plain, only LF ends a record.
	buffer             []byte
	next, plain, whole int
	current            int   // where the last record returned starts
	base               int64 // the stream offset of buffer[0]
	count              *int64

	source     io.Reader
	err        error // from source, io.EOF included
	delimiter  []byte
	maxLength  int   // longer records are an error
	skipLength int   // records this long, with their ending, are dropped
	end        int64 // records that start here or later are someone else's
	skipping   bool  // the buffer starts inside a record that is to be dropped
	dropMark   bool  // a byte order mark at offset 0 is not data
	marked     bool
	block      []byte
}

// NewLines returns a reader of lines of up to maxLength bytes. Call Reset to give it a stream.
func NewLines(maxLength int) *Lines {
	return &Lines{buffer: make([]byte, 0, min(bufferSize, maxLength)), maxLength: maxLength, count: new(int64)}
}

// Reset starts on another stream, keeping the buffers.
func (l *Lines) Reset(source io.Reader) {
	*l = Lines{
		buffer: l.buffer[:0], block: l.block, maxLength: l.maxLength, count: l.count,
		source: source, end: math.MaxInt64, skipLength: math.MaxInt,
	}
}

// Next returns a record without its ending. It is valid until the next call, and must not be appended to.
func (l *Lines) Next() ([]byte, bool) {
	rest := l.buffer[l.next:l.plain]
	if n := bytes.IndexByte(rest, '\n'); n >= 0 {
		l.current = l.next
		l.next += n + 1
		*l.count++
		return rest[:n], true
	}
	return l.nextUnusual()
}

// nextUnusual handles all but a plain line that is already in the buffer.
func (l *Lines) nextUnusual() ([]byte, bool) {
	for l.next < l.whole || l.fill() {
		rest := l.buffer[l.next:l.whole]
		var size int
		length := l.plain - l.next
		if length > 0 && bytes.IndexByte(rest[:length], '\n') < 0 && length < len(rest) {
			size = length + endingSize(rest[length:])
		} else {
			length, size = l.cut(rest)
		}
		l.current = l.next
		l.next += size
		if l.next > l.plain {
			l.findPlain()
		}
		if size < l.skipLength {
			*l.count++
			return rest[:length], true
		}
	}
	return nil, false
}

// NextBlock returns many records at once, each followed by LF whatever its own ending.
func (l *Lines) NextBlock() ([]byte, bool) {
	if l.next == l.whole && !l.fill() {
		return nil, false
	}
	if block := l.buffer[l.next:l.whole:l.whole]; l.plain == l.whole && block[len(block)-1] == '\n' {
		*l.count += int64(bytes.Count(block, []byte{'\n'}))
		l.current, l.next = l.next, l.whole
		return block, true
	}
	l.block = l.block[:0]
	for l.next < l.whole && len(l.block) < bufferSize {
		if record, ok := l.Next(); ok {
			l.block = append(append(l.block, record...), '\n')
		}
	}
	return l.block, true
}

// Offset returns where the record last returned by Next starts in the stream.
func (l *Lines) Offset() int64 {
	offset := l.base + int64(l.current)
	if l.marked && offset == int64(len(byteOrderMark)) {
		return 0
	}
	return offset
}

// Err returns what ended the records, if it was not the end of the stream.
func (l *Lines) Err() error {
	if l.err == io.EOF {
		return nil
	}
	return l.err
}

// cut measures the first record of data, without and with its ending.
// The two are equal if it has no ending.
func (l *Lines) cut(data []byte) (length, size int) {
	if l.delimiter != nil {
		if length = bytes.Index(data, l.delimiter); length < 0 {
			return len(data), len(data)
		}
		return length, length + len(l.delimiter)
	}
	if length = bytes.IndexAny(data, "\r\n"); length < 0 {
		return len(data), len(data)
	}
	return length, length + endingSize(data[length:])
}

func endingSize(ending []byte) int {
	if len(ending) > 1 && ending[0] == '\r' && ending[1] == '\n' {
		return 2
	}
	return 1
}

func (l *Lines) findPlain() {
	l.plain = l.next
	if l.delimiter == nil && l.skipLength == math.MaxInt {
		l.plain = l.whole
		if n := bytes.IndexByte(l.buffer[l.next:l.whole], '\r'); n >= 0 {
			l.plain = l.next + n
		}
	}
}

// fill replaces the records that were returned with at least one more.
func (l *Lines) fill() bool {
	for l.next == l.whole {
		l.drop(l.whole)
		l.next, l.plain, l.whole = 0, 0, 0
		if !l.readWholeRecords() {
			return false
		}
		if l.skipping {
			_, l.next = l.cut(l.buffer[:l.whole])
			l.skipping = false
		} else if l.dropMark && l.base == 0 && bytes.HasPrefix(l.buffer[:l.whole], byteOrderMark) {
			l.next, l.marked = len(byteOrderMark), true
		}
		l.stopAtEnd()
	}
	l.findPlain()
	return true
}

func (l *Lines) drop(n int) {
	l.buffer = l.buffer[:copy(l.buffer, l.buffer[n:])]
	l.base += int64(n)
}

// stopAtEnd leaves out the records that belong to the next split.
func (l *Lines) stopAtEnd() {
	if l.base+int64(l.whole) <= l.end {
		return
	}
	last := l.next
	// The first line starts at 0 even behind a byte order mark.
	for l.base+int64(last) < l.end || l.marked && l.base+int64(last) == int64(len(byteOrderMark)) && last < l.whole {
		_, size := l.cut(l.buffer[last:l.whole])
		last += size
	}
	l.whole, l.end = last, 0
}

func (l *Lines) readWholeRecords() bool {
	ending := max(len(l.delimiter), 2)
	for searched := 0; l.base < l.end; {
		if l.err == io.EOF {
			l.whole = len(l.buffer)
			return l.whole > 0
		}
		if l.err != nil {
			return false
		}
		if n := l.lastEnding(l.buffer[searched:]); n > 0 {
			l.whole = searched + n
			return true
		}
		// An ending may begin in the last bytes.
		searched = max(len(l.buffer)-ending+1, 0)
		if l.skipping = l.skipping || searched >= l.skipLength; l.skipping {
			l.drop(searched)
			searched = 0
		}
		l.read(l.maxLength + ending)
	}
	return false
}

// lastEnding returns the size of the whole records in data.
func (l *Lines) lastEnding(data []byte) (whole int) {
	if l.delimiter == nil {
		// A final CR may be half of a CRLF.
		return bytes.LastIndexAny(bytes.TrimSuffix(data, []byte{'\r'}), "\r\n") + 1
	}
	// Searching backwards would be wrong for a delimiter that can overlap itself.
	for {
		length, size := l.cut(data[whole:])
		if length == size {
			return whole
		}
		whole += size
	}
}

// read adds to the buffer, growing it up to limit if it is full.
func (l *Lines) read(limit int) {
	size := len(l.buffer)
	if size >= limit {
		l.err = failure.Permanent.Errorf("the line at byte %d is longer than %d bytes, an eighth of -memory; raise -memory", l.base, l.maxLength)
		return
	}
	if size == cap(l.buffer) {
		l.buffer = append(make([]byte, 0, min(4*size, limit)), l.buffer...)
	}
	var n int
	n, l.err = l.source.Read(l.buffer[size:cap(l.buffer)])
	l.buffer = l.buffer[:size+n]
}
