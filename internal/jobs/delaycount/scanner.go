package delaycount

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// scanner finds the separators of a regular row 64 bytes at a time.
type scanner struct {
	// regular is the number of cells in the last row that splitCells had to read.
	regular int
	// last is the highest column that is wanted.
	last int
	// masks has a bit for each separator of the line, as far as the last wanted cell at least.
	masks  []uint64
	padded [64]byte
}

// matches has a bit for each byte of block that equals b.
func matches(block *[64]byte, b byte) uint64 {
	const ones, lows, gather = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f, 0x0002040810204081
	pattern := ones * uint64(b)
	equal := func(at int) uint64 {
		word := binary.LittleEndian.Uint64(block[at:]) ^ pattern
		return ^((word&lows + lows) | word | lows) * gather >> 56 << at
	}
	return equal(0) | equal(8) | equal(16) | equal(24) | equal(32) | equal(40) | equal(48) | equal(56)
}

// scan reports false for a line that is unlike the rows before it, and so needs a careful reading.
func (s *scanner) scan(line []byte, separator byte) bool {
	// Most rows have all that is wanted in their first block, and no quote there.
	if len(line) >= 64 && bytes.IndexByte(line[:64], '"') < 0 {
		mask := matches((*[64]byte)(line), separator)
		if count := bits.OnesCount64(mask); count > s.last && count+bytes.Count(line[64:], []byte{separator})+1 == s.regular {
			s.masks = append(s.masks[:0], mask)
			return true
		}
	}
	return s.scanAll(line, separator)
}

func (s *scanner) scanAll(line []byte, separator byte) bool {
	quoted := bytes.IndexByte(line, '"') >= 0
	s.masks = s.masks[:0]
	var inQuotes, stray uint64
	mayOpen := uint64(1)
	cells := 0
	for base := 0; base <= len(line); base += 64 {
		block, end := &s.padded, uint64(0)
		if rest := len(line) - base; rest >= 64 {
			block = (*[64]byte)(line[base:])
		} else {
			copy(block[:], line[base:])
			end = 1 << rest
		}
		separators := matches(block, separator) & (end - 1)
		if quoted {
			quotes := matches(block, '"') & (end - 1)
			inQuotes = prefixParity(quotes) ^ uint64(int64(inQuotes)>>63)
			// A quote opens only at a cell's start, or as the second of a pair.
			stray |= quotes & inQuotes &^ ((separators|quotes)<<1 | mayOpen)
			mayOpen = (separators | quotes) >> 63
		}
		// The line's end counts as a separator.
		mask := separators&^inQuotes | end
		s.masks, cells = append(s.masks, mask), cells+bits.OnesCount64(mask)
	}
	return cells == s.regular && inQuotes>>63|stray == 0
}

// prefixParity sets each bit that has an odd number of set bits at or below it.
func prefixParity(mask uint64) uint64 {
	mask ^= mask << 1
	mask ^= mask << 2
	mask ^= mask << 4
	mask ^= mask << 8
	mask ^= mask << 16
	return mask ^ mask<<32
}

// cell returns where a wanted cell of the line last scanned starts and ends.
func (s *scanner) cell(column int) (start, end int) {
	block, mask := 0, s.masks[0]
	if column > 0 {
		for count := bits.OnesCount64(mask); count < column; count = bits.OnesCount64(mask) {
			block++
			column, mask = column-count, s.masks[block]
		}
		for ; column > 2; column -= 2 {
			mask &= mask - 1
			mask &= mask - 1
		}
		mask &= mask - uint64(column-1)
		start = 64*block + bits.TrailingZeros64(mask) + 1
		mask &= mask - 1
	}
	for mask == 0 {
		block++
		mask = s.masks[block]
	}
	return start, 64*block + bits.TrailingZeros64(mask)
}
