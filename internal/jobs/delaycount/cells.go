package delaycount

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/bits"
)

var errOpenQuote = errors.New("a quote is never closed (a line break inside a cell is not supported)")

// splitCells appends all the cells of a line, with their quotes. A quote has meaning only at a cell's start.
func splitCells(cells [][]byte, line []byte, separator byte) ([][]byte, error) {
	for {
		end := len(line) - len(bytes.TrimLeft(line, " "))
		for end < len(line) && line[end] == '"' {
			closing := bytes.IndexByte(line[end+1:], '"')
			if closing < 0 {
				return append(cells, line), errOpenQuote
			}
			end += closing + 2
		}
		next := bytes.IndexByte(line[end:], separator)
		if next < 0 {
			return append(cells, line), nil
		}
		cells, line = append(cells, line[:end+next]), line[end+next+1:]
	}
}

func trimCell(cell []byte) []byte {
	cell = bytes.TrimSpace(bytes.TrimPrefix(cell, []byte(byteOrderMark)))
	if len(cell) >= 2 && cell[0] == '"' && cell[len(cell)-1] == '"' {
		return bytes.TrimSpace(cell[1 : len(cell)-1])
	}
	return cell
}

// scanner finds the separators of a regular row 64 bytes at a time.
type scanner struct {
	// regular is the number of cells in the last row that splitCells had to read.
	regular int
	// last is the highest column that is wanted.
	last  int
	ends  []int32
	cells [][]byte
}

const (
	ones = 0x0101010101010101
	lows = 0x7f7f7f7f7f7f7f7f
)

// matches has a bit for each byte of block that equals b.
func matches(block *[64]byte, b byte) uint64 {
	pattern := ones * uint64(b)
	equal := func(at int) uint64 {
		word := binary.LittleEndian.Uint64(block[at:]) ^ pattern
		return ^((word&lows + lows) | word | lows) * 0x0002040810204081 >> 56 << at
	}
	return equal(0) | equal(8) | equal(16) | equal(24) | equal(32) | equal(40) | equal(48) | equal(56)
}

// scan notes where the wanted cells end. It reports false for a line that is
// unlike the rows before it, and so needs a careful reading.
func (s *scanner) scan(line []byte, separator byte) bool {
	quoted := bytes.IndexByte(line, '"') >= 0
	ends, found := s.ends, 0
	var inQuotes uint64
	for base := 0; base < len(line); base += 64 {
		rest := line[base:]
		if !quoted && found > s.last {
			found += bytes.Count(rest, []byte{separator})
			break
		}
		var block *[64]byte
		if len(rest) >= 64 {
			block = (*[64]byte)(rest)
		} else {
			var padded [64]byte
			copy(padded[:], rest)
			block = &padded
		}
		mask := matches(block, separator)
		if quoted {
			inQuotes = prefixParity(matches(block, '"')) ^ uint64(int64(inQuotes)>>63)
			mask &^= inQuotes
		}
		count := bits.OnesCount64(mask)
		for i := found; i < min(found+count, len(ends)); i++ {
			ends[i] = int32(base + bits.TrailingZeros64(mask))
			mask &= mask - 1
		}
		found += count
	}
	if found < len(ends) {
		ends[found] = int32(len(line))
	}
	return found+1 == s.regular && inQuotes>>63 == 0
}

// prefixParity sets each bit that has an odd number of set bits at or below it.
func prefixParity(mask uint64) uint64 {
	for shift := 1; shift < 64; shift *= 2 {
		mask ^= mask << shift
	}
	return mask
}

// cell returns a wanted cell of the line last scanned.
func (s *scanner) cell(line []byte, column int) []byte {
	if column == 0 {
		return line[:s.ends[0]]
	}
	return line[s.ends[column-1]+1 : s.ends[column]]
}
