package shuffle

import (
	"bytes"
	"encoding/binary"
)

// maxSeparator cuts separators short, so that huge keys cannot swell the index.
const maxSeparator = 256

// Output locates the index in a map attempt's object.
type Output struct {
	Size          int64  `json:"size"`
	IndexOffset   int64  `json:"indexOffset"`
	IndexChecksum uint32 `json:"indexChecksum"`
}

// Share is a reducer's part of every map's output: the keys of one partition
// from Low up to, if it is Bounded, High.
type Share struct {
	Partition int
	Low, High []byte
	Bounded   bool
}

// indexEntry describes a block. The index is the entries of all blocks, in order.
type indexEntry struct {
	first     bool // of a segment: one partition's records in one run
	partition int
	stored    int // with the header
	decoded   int // 0 for a raw block
	// separator is at most the block's first key and, unless it was cut short,
	// at least every key before it in the segment.
	separator []byte
}

func (e indexEntry) appendTo(index []byte) []byte {
	tag := e.partition << 1
	if e.first {
		tag |= 1
	}
	for _, n := range [...]int{tag, e.stored, e.decoded, len(e.separator)} {
		index = binary.AppendUvarint(index, uint64(n))
	}
	return append(index, e.separator...)
}

func cutEntry(index []byte) (e indexEntry, rest []byte, err error) {
	var fields [4]int
	for i := range fields {
		value, n := binary.Uvarint(index)
		if n <= 0 || value >= compressedBit {
			return e, nil, errCorrupt
		}
		fields[i], index = int(value), index[n:]
	}
	if fields[3] > len(index) {
		return e, nil, errCorrupt
	}
	return indexEntry{fields[0]&1 == 1, fields[0] >> 1, fields[1], fields[2], index[:fields[3]]}, index[fields[3]:], nil
}

// follows reports whether all keys before the block are sure to be less than key.
func (e indexEntry) follows(key []byte) bool {
	return bytes.Compare(e.separator, key) < 0 && (len(e.separator) < maxSeparator || !bytes.HasPrefix(key, e.separator))
}

// segment is a stretch of blocks that holds one sorted sequence of records.
type segment struct {
	source         source
	offset, length int64
	// The blocks from the offset checkFrom on may hold keys past the share's end.
	checkFrom int64
	// The largest block, as stored and once decompressed.
	stored, decoded int
}

func (s *segment) extend(e indexEntry) {
	s.length += int64(e.stored)
	s.stored, s.decoded = max(s.stored, e.stored), max(s.decoded, e.decoded)
}

// segmentsOf returns, for each run of an index, the blocks that may hold keys of a share.
func segmentsOf(from source, index []byte, share Share) ([]segment, error) {
	var segments []segment
	var offset int64
	open := false
	for len(index) > 0 {
		e, rest, err := cutEntry(index)
		if err != nil {
			return nil, err
		}
		wanted := e.partition == share.Partition && (!share.Bounded || bytes.Compare(e.separator, share.High) < 0)
		if open = wanted && (open || e.first); open {
			if e.first {
				segments = append(segments, segment{})
			}
			last := &segments[len(segments)-1]
			if e.first || e.follows(share.Low) {
				*last = segment{source: from, offset: offset, checkFrom: offset}
			}
			if e.follows(share.High) {
				last.checkFrom = offset
			}
			last.extend(e)
		}
		index, offset = rest, offset+int64(e.stored)
	}
	return segments, nil
}
