package compress

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"math/bits"
)

// A bzip2 stream is a header, blocks, and an end, which is padded to a whole
// byte. A block and an end each start, at any bit, with a 48-bit mark and a checksum.
const (
	blockMark = 0x314159265359
	endMark   = 0x177245385090
	markBits  = 48
	// maxPiece is well above the largest block that 900 kB can encode to.
	maxPiece = 4 << 20
)

var errBzip2 = errors.New("bzip2: malformed stream")

// bitString is bits from the top of each byte down. Its spare bits are zero.
type bitString struct {
	data []byte
	size int
}

// at returns up to 56 bits.
func (s bitString) at(offset, count int) (value uint64) {
	for i := offset / 8; i < offset/8+8; i++ {
		if value <<= 8; i < len(s.data) {
			value |= uint64(s.data[i])
		}
	}
	return value << (offset % 8) >> (64 - count)
}

// add appends up to 56 bits.
func (s *bitString) add(value uint64, count int) {
	used := s.size % 8
	word := value << (64 - count) >> used
	if used > 0 {
		word |= uint64(s.data[len(s.data)-1]) << 56
	}
	s.data = binary.BigEndian.AppendUint64(s.data[:s.size/8], word)
	s.size += count
	s.data = s.data[:(s.size+7)/8]
}

func (s *bitString) addRange(other bitString, from, to int) {
	for ; from < to; from += 56 {
		count := min(56, to-from)
		s.add(other.at(from, count), count)
	}
}

// markScanner cuts a file into pieces that each start at a mark, after a first that is the header.
type markScanner struct {
	source *bufio.Reader
	// pending holds the current piece from the bit start on. window is its last eight bytes.
	pending []byte
	start   int
	window  uint64
	// shifts has, for the last byte but one of a window, a bit for each shift at which a mark could end.
	shifts [256]uint8
	ended  bool
}

func newMarkScanner(source *bufio.Reader) *markScanner {
	s := &markScanner{source: source}
	for shift := range 8 {
		for _, mark := range []uint64{blockMark, endMark} {
			s.shifts[byte(mark<<shift>>8)] |= 1 << shift
		}
	}
	return s
}

func (s *markScanner) next() (piece bitString, err error) {
	for !s.ended && len(s.pending) < maxPiece {
		if _, err := s.source.Peek(1); err == io.EOF {
			s.ended = true
			return s.cut(0), nil
		} else if err != nil {
			return piece, err
		}
		data, _ := s.source.Peek(s.source.Buffered())
		n, shift := s.find(data)
		s.pending = append(s.pending, data[:n]...)
		_, _ = s.source.Discard(n) // they are buffered
		if shift >= 0 && 8*len(s.pending)-markBits-shift > s.start {
			return s.cut(markBits + shift), nil
		}
	}
	if s.ended {
		return piece, io.EOF
	}
	return piece, errBzip2
}

// find returns how many bytes it takes to complete a mark, and how many bits follow the mark, or -1.
func (s *markScanner) find(data []byte) (n, shift int) {
	window := s.window
	defer func() { s.window = window }()
	for i, b := range data {
		candidates := s.shifts[byte(window)]
		window = window<<8 | uint64(b)
		for ; candidates != 0; candidates &= candidates - 1 {
			shift := bits.TrailingZeros8(candidates)
			if mark := window >> shift & (1<<markBits - 1); mark == blockMark || mark == endMark {
				return i + 1, shift
			}
		}
	}
	return len(data), -1
}

// cut returns what is pending, less the last bits, which start the next piece.
func (s *markScanner) cut(kept int) (piece bitString) {
	end := 8*len(s.pending) - kept
	piece.data = make([]byte, 0, len(s.pending)+8)
	piece.addRange(bitString{data: s.pending}, s.start, end)
	s.pending, s.start = s.pending[:copy(s.pending, s.pending[end/8:])], end%8
	return piece
}
