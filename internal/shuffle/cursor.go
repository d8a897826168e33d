package shuffle

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"sync/atomic"

	"github.com/klauspost/compress/s2"
)

// cursor reads the records of a segment that lie in a share.
type cursor struct {
	key, value []byte
	// shared is the length of the prefix that key has in common with the one before.
	shared int
	block  []byte // the records after this one

	segment
	share    *Share
	body     io.Reader
	position int64 // of the next block
	header   [headerSize]byte
	fresh    bool // at the start of a block
	checking bool
	progress *atomic.Int64
	err      error

	storedBuffer, decodedBuffer []byte
}

// start moves to the first record.
func (c *cursor) start() bool {
	c.position = c.offset
	if _, err := io.ReadFull(c.body, c.header[:]); err != nil {
		return c.fail(err)
	}
	for c.next() {
		if bytes.Compare(c.key, c.share.Low) >= 0 {
			return true
		}
	}
	return false
}

func (c *cursor) next() bool {
	if len(c.block) == 0 && !c.loadBlock() {
		return false
	}
	b := c.block
	var shared, rest, length int
	if len(b) >= 3 && b[0]|b[1]|b[2] < 0x80 {
		shared, rest, length, b = int(b[0]), int(b[1]), int(b[2]), b[3:]
	} else if shared, rest, length, b = cutLengths(b); b == nil {
		return c.fail(errCorrupt)
	}
	if shared > len(c.key) || rest+length > len(b) {
		return c.fail(errCorrupt)
	}
	c.shared = shared
	if c.fresh {
		c.shared, c.fresh = commonPrefix(c.key, b[:rest]), false
	}
	c.key = c.key[:shared]
	if rest > 0 {
		c.key = append(c.key, b[:rest]...)
	}
	c.value, c.block = b[rest:rest+length:rest+length], b[rest+length:]
	return !c.checking || bytes.Compare(c.key, c.share.High) < 0
}

func cutLengths(b []byte) (shared, rest, length int, after []byte) {
	var lengths [3]int
	for i := range lengths {
		value, n := binary.Uvarint(b)
		if n <= 0 || value >= compressedBit {
			return 0, 0, 0, nil
		}
		lengths[i], b = int(value), b[n:]
	}
	return lengths[0], lengths[1], lengths[2], b
}

func (c *cursor) loadBlock() bool {
	left := c.offset + c.length - c.position
	if left == 0 {
		return false
	}
	length, sum := binary.LittleEndian.Uint32(c.header[:]), binary.LittleEndian.Uint32(c.header[4:])
	size := int(length &^ compressedBit)
	if size == 0 || headerSize+size > c.stored || int64(headerSize+size) > left {
		return c.fail(errCorrupt)
	}
	// One read brings the payload and the header after it.
	data := c.storedBuffer[:min(int64(size+headerSize), left-headerSize)]
	if _, err := io.ReadFull(c.body, data); err != nil {
		return c.fail(err)
	}
	copy(c.header[:], data[size:])
	c.block = data[:size]
	if checksum(c.position, length, c.block) != sum {
		return c.fail(errCorrupt)
	}
	if length&compressedBit != 0 {
		if n, err := s2.DecodedLen(c.block); err != nil || n > c.decoded {
			return c.fail(errCorrupt)
		}
		var err error
		if c.block, err = s2.Decode(c.decodedBuffer, c.block); err != nil {
			return c.fail(errCorrupt)
		}
	}
	c.fresh, c.checking = true, c.share.Bounded && c.position >= c.checkFrom
	c.position += int64(headerSize + size)
	c.progress.Add(int64(headerSize + size))
	return true
}

func (c *cursor) fail(err error) bool {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.Join(errCorrupt, err)
	}
	c.err = c.source.explain(err)
	return false
}
