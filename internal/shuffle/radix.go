package shuffle

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// entry stands for a record while it is sorted.
type entry struct {
	// prefix is seven bytes of the key, padded with zeros, then how many of them
	// are real, or goesOn. So prefixes order as their keys do, and equal ones
	// mean equal keys unless they go on.
	prefix    uint64
	offset    uint32 // of the key in the arena
	keyLength uint32
}

const (
	prefixBytes = 7
	goesOn      = 8

	insertionLimit = 24
	maxDigitBits   = 12
)

// prefixAt reads a prefix. The arena has eight spare bytes at its end.
func prefixAt(arena []byte, offset, length uint32) uint64 {
	word := binary.BigEndian.Uint64(arena[offset:])
	kept := min(length, prefixBytes)
	return word&^(^uint64(0)>>(kept*8&63)) | uint64(min(length, goesOn))
}

// radixSorter is a stable most-significant-digit radix sort.
type radixSorter struct {
	arena   []byte
	scratch []entry
	touched byte
	counts  [1 << maxDigitBits]uint32
}

// sort orders entries whose keys agree before depth and whose prefixes start there.
func (s *radixSorter) sort(entries []entry, depth uint32) {
	if len(entries) <= insertionLimit {
		s.sortFew(entries, depth)
		return
	}
	var differing uint64
	for i := range entries {
		differing |= entries[i].prefix ^ entries[0].prefix
	}
	if differing == 0 {
		s.sortTied(entries, depth)
		return
	}

	d := chooseDigit(differing, min(bits.Len(uint(len(entries))), maxDigitBits))
	s.distribute(entries, d)
	// Neighbouring small buckets are finished together, which is cheaper than one by one.
	var few, end int
	for start := 0; start < len(entries); start = end {
		digit := entries[start].prefix >> d.lowShift
		if end = start + insertionLimit; end >= len(entries) || entries[end].prefix>>d.lowShift != digit {
			end = start + 1
			continue
		}
		for end < len(entries) && entries[end].prefix>>d.lowShift == digit {
			end++
		}
		s.sortFew(entries[few:start], depth)
		s.sort(entries[start:end], depth)
		few = end
	}
	s.sortFew(entries[few:], depth)
}

// digit is the bits that one pass sorts by: those that differ in the first two
// bytes that differ at all. Text uses few bits of a byte, so both usually fit.
type digit struct {
	highShift, lowShift uint8
	highMask, lowMask   uint64 // after the shift
	size                int
}

func chooseDigit(differing uint64, width int) digit {
	take := func() (shift, taken int) {
		top := bits.Len64(differing)
		taken = min((top+7)%8+1, width, top)
		shift, width = top-taken, width-taken
		differing &= 1<<shift - 1
		return shift, taken
	}
	highShift, highBits := take()
	lowShift, lowBits := take()
	if lowBits == 0 {
		lowShift = highShift
	}
	return digit{
		highShift: uint8(highShift - lowBits), highMask: (1<<highBits - 1) << lowBits,
		lowShift: uint8(lowShift), lowMask: 1<<lowBits - 1,
		size: 1 << (highBits + lowBits),
	}
}

func (s *radixSorter) distribute(entries []entry, d digit) {
	highShift, lowShift, highMask, lowMask := d.highShift&63, d.lowShift&63, d.highMask, d.lowMask
	bucket := func(prefix uint64) uint64 {
		return (prefix>>highShift&highMask | prefix>>lowShift&lowMask) % (1 << maxDigitBits)
	}
	counts := &s.counts
	clear(counts[:d.size])
	for i := range entries {
		counts[bucket(entries[i].prefix)]++
	}
	countsToStarts(counts[:d.size])
	scratch := s.scratch[:len(entries)]
	for _, e := range entries {
		next := &counts[bucket(e.prefix)]
		scratch[*next] = e
		*next++
	}
	copy(entries, scratch)
}

func countsToStarts(counts []uint32) {
	var start uint32
	for i, count := range counts {
		counts[i] = start
		start += count
	}
}

// sortFew is an insertion sort, for entries that are all near their places.
func (s *radixSorter) sortFew(entries []entry, depth uint32) {
	tied := false
	for i := 1; i < len(entries); i++ {
		e, j := entries[i], i
		for ; j > 0 && entries[j-1].prefix >= e.prefix; j-- {
			if entries[j-1].prefix == e.prefix {
				tied = true
				break
			}
			entries[j] = entries[j-1]
		}
		entries[j] = e
	}
	for start, end := 0, 1; tied && end < len(entries); start, end = end, end+1 {
		for end < len(entries) && entries[end].prefix == entries[start].prefix {
			end++
		}
		if end-start > 1 {
			s.sortTied(entries[start:end], depth)
		}
	}
}

// sortTied orders entries with equal prefixes by the bytes after all that they
// share. What they share is soon known, so one pass finds it and reloads most prefixes.
func (s *radixSorter) sortTied(entries []entry, depth uint32) {
	if byte(entries[0].prefix) != goesOn {
		return
	}
	depth += prefixBytes
	arena, stale := s.arena, 0
	common := arena[entries[0].offset+depth : entries[0].offset+entries[0].keyLength]
	reload := func(e *entry) {
		at := depth + uint32(len(common))
		e.prefix = prefixAt(arena, e.offset+at, e.keyLength-at)
	}
	for i := range entries {
		if i%prefetchBatch == 0 {
			s.prefetch(entries[i:], depth, uint32(len(common))+prefixBytes)
		}
		e := &entries[i]
		if rest := arena[e.offset+depth : e.offset+e.keyLength]; len(common) > 0 && !bytes.HasPrefix(rest, common) {
			common, stale = common[:commonPrefix(common, rest)], i
		}
		reload(e)
	}
	for i := range stale {
		reload(&entries[i])
	}
	s.sort(entries, depth+uint32(len(common)))
}

// prefetchBatch is how many records are loaded at once, so that their cache misses overlap.
const prefetchBatch = 64

// prefetch loads a batch of keys, from one offset for up to a length.
func (s *radixSorter) prefetch(entries []entry, from, length uint32) {
	var sum byte
	arena := s.arena
	for _, e := range entries[:min(len(entries), prefetchBatch)] {
		sum += arena[e.offset+from] + arena[e.offset+min(from+length, e.keyLength)]
	}
	s.touched = sum
}
