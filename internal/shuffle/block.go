// Package shuffle sorts a map task's records into runs and merges the runs of
// all maps for a reducer, in bounded memory. Equal keys keep their order.
//
// A map attempt writes one object: its runs, then an index. A run is sorted by
// partition and then by key, and is a series of blocks, each of one partition:
//
//	block  = length:uint32 checksum:uint32 payload
//	record = shared:uvarint rest:uvarint valueLength:uvarint keyRest value
//
// The top bit of length marks a payload compressed with s2. The checksum is
// the CRC-32C of the stored payload, seeded with the block's offset and length
// so that a misplaced block fails too. A record's key begins with the first
// shared bytes of the key before it in the block.
package shuffle

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"math/bits"
	"sync"
)

const (
	headerSize    = 8
	compressedBit = 1 << 31
)

var errCorrupt = errors.New("its data is corrupt")

var castagnoli = sync.OnceValue(func() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) })

func checksum(offset int64, length uint32, payload []byte) uint32 {
	return crc32.Update(uint32(offset)^length, castagnoli(), payload)
}

// blockSize is the payload at which a block is closed.
func blockSize(memory int64) int { return int(min(128<<10, memory/64)) }

// rangeBlockSize is for a run that reducers will cut into key ranges. Each reads
// whole blocks, so they must be small beside its range, but also the whole index.
func rangeBlockSize(memory int64, runBytes, reducers int) int {
	const blocksPerRange, indexEntryCost, smallest = 8, 32, 4 << 10
	balanced := int(math.Sqrt(indexEntryCost * float64(runBytes)))
	return min(max(runBytes/reducers/blocksPerRange, balanced, smallest), blockSize(memory))
}

// MaxRecord returns the longest line that fits a task's memory.
func MaxRecord(memory int64) int { return int(memory / 8) }

func commonPrefix(a, b []byte) int {
	n := min(len(a), len(b))
	i := 0
	for ; i+8 <= n; i += 8 {
		if diff := binary.LittleEndian.Uint64(a[i:]) ^ binary.LittleEndian.Uint64(b[i:]); diff != 0 {
			return i + bits.TrailingZeros64(diff)/8
		}
	}
	for i < n && a[i] == b[i] {
		i++
	}
	return i
}
