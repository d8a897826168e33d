package shuffle

import (
	"encoding/binary"
	"iter"

	"github.com/kubereduce/kubereduce/internal/offheap"
)

const (
	// maxArena keeps offsets in 32 bits.
	maxArena = 2 << 30
	// recordSlack lets a line of the greatest length be emitted with a small key or value.
	recordSlack = 1 << 10
	// entryCost is an entry, its twin in the scratch space, and its partition.
	entryCost = 16 + 16 + 2
	shortCopy = 16
	// spareBytes covers a value's length and the reach of put and prefixAt.
	spareBytes = 2 * shortCopy
)

// buffer holds records until they are sorted. In the arena each is its key, the
// length of its value, and the value.
type buffer struct {
	radixSorter
	used        int
	recordBytes int64
	entries     []entry
	partitionOf []uint16
	partitions  int
	frees       []func()
	// A buffer that has any records is full at either limit.
	maxUsed, maxEntries int
}

// newBuffer splits memory between the records and their entries.
func newBuffer(memory int64, maxRecord, partitions int) *buffer {
	b := &buffer{partitions: partitions, frees: make([]func(), 4)}
	b.limit(memory)
	b.arena, b.frees[0] = offheap.Make[byte](max(b.maxUsed, maxRecord) + spareBytes)
	b.entries, b.frees[1] = offheap.Make[entry](b.maxEntries)
	b.scratch, b.frees[2] = offheap.Make[entry](b.maxEntries)
	b.partitionOf, b.frees[3] = offheap.Make[uint16](b.maxEntries)
	b.reset()
	return b
}

// limit sets how much of its memory the buffer fills.
func (b *buffer) limit(memory int64) {
	b.maxUsed = int(min(memory/2, maxArena))
	b.maxEntries = max(b.maxUsed/entryCost, 1)
}

func (b *buffer) reset() { b.used, b.recordBytes, b.entries = 0, 0, b.entries[:0] }

func (b *buffer) free() {
	for _, free := range b.frees {
		free()
	}
	b.frees = nil
}

// add reports false if the record does not fit. One of up to maxRecord always fits an empty buffer.
func (b *buffer) add(partition int, key, value []byte) bool {
	n, offset, arena := len(b.entries), b.used, b.arena
	if n == b.maxEntries || offset+len(key)+len(value) > b.maxUsed && n > 0 {
		return false
	}
	end := put(arena, offset, key)
	if len(value) < 0x80 {
		arena[end] = byte(len(value))
		end++
	} else {
		end += binary.PutUvarint(arena[end:], uint64(len(value)))
	}
	if len(value) > 0 {
		end = put(arena, end, value)
	}
	b.used = end
	b.recordBytes += int64(len(key) + len(value))

	// Reading the caller's copy spares a wait for the stores just made.
	source, at := key[:cap(key)], 0
	if len(source) < 8 {
		source, at = arena, offset
	}
	b.entries = b.entries[:n+1]
	b.entries[n] = entry{prefixAt(source, uint32(at), uint32(len(key))), uint32(offset), uint32(len(key))}
	if b.partitions > 1 {
		b.partitionOf[n] = uint16(partition)
	}
	return true
}

// put copies src into dst and returns where it ends. It may also overwrite the
// next shortCopy bytes, which is far cheaper than a call to copy just a few.
func put(dst []byte, at int, src []byte) int {
	if len(src) <= shortCopy && cap(src) >= shortCopy {
		*(*[shortCopy]byte)(dst[at:]) = [shortCopy]byte(src[:shortCopy])
	} else {
		copy(dst[at:], src)
	}
	return at + len(src)
}

func (b *buffer) record(e entry) (key, value []byte) {
	end := int(e.offset + e.keyLength)
	length, n := uint64(b.arena[end]), 1
	if length >= 0x80 {
		length, n = binary.Uvarint(b.arena[end:])
	}
	last := end + n + int(length)
	return b.arena[e.offset:end:end], b.arena[end+n : last : last]
}

// prefetchRecords loads the first cache lines of a batch of records, as far as the average one reaches.
func (b *buffer) prefetchRecords(entries []entry) {
	const cacheLine = 64
	reach := uint32(min(b.used/len(b.entries), 4*cacheLine))
	entries = entries[:min(len(entries), prefetchBatch)]
	arena, last := b.arena, uint32(b.used)
	var sum byte
	for _, e := range entries {
		sum += arena[e.offset] + arena[min(e.offset+reach, last)]
	}
	for at := uint32(cacheLine); at < reach; at += cacheLine {
		for _, e := range entries {
			sum += arena[min(e.offset+at, last)]
		}
	}
	b.touched = sum
}

// sorted yields the entries of each partition that has any, in key order.
func (b *buffer) sorted() iter.Seq2[int, []entry] {
	return func(yield func(int, []entry) bool) {
		var start uint32
		for partition, end := range b.groupByPartition() {
			if entries := b.entries[start:end]; len(entries) > 0 {
				b.sort(entries, 0)
				if !yield(partition, entries) {
					return
				}
			}
			start = end
		}
	}
}

// groupByPartition returns where each partition's entries end.
func (b *buffer) groupByPartition() []uint32 {
	if b.partitions == 1 {
		return []uint32{uint32(len(b.entries))}
	}
	next := make([]uint32, b.partitions)
	partitionOf := b.partitionOf[:len(b.entries)]
	for _, partition := range partitionOf {
		next[partition]++
	}
	countsToStarts(next)
	for i, partition := range partitionOf {
		b.scratch[next[partition]] = b.entries[i]
		next[partition]++
	}
	b.entries, b.scratch = b.scratch[:len(b.entries)], b.entries[:cap(b.entries)]
	return next
}

// bufferRecords feeds sorted entries to a combiner.
type bufferRecords struct {
	buffer  *buffer
	entries []entry
	next    int
}

func (s *bufferRecords) advance(r *Records) bool {
	if s.next == len(s.entries) {
		return false
	}
	if s.next%prefetchBatch == 0 {
		s.buffer.prefetchRecords(s.entries[s.next:])
	}
	previous := r.Key
	r.Key, r.Value = s.buffer.record(s.entries[s.next])
	r.NewGroup = s.next == 0 || string(previous) != string(r.Key)
	s.next++
	return true
}
