package shuffle

import "encoding/binary"

// HashPartition is Hadoop's HashPartitioner for a Text key.
func HashPartition(key []byte, partitions int) int {
	if partitions == 1 {
		return 0
	}
	return PartitionOf(Hash(1, key), partitions)
}

// powers are those of 31, as they overflow in Java.
var powers = func() (p [9]int32) {
	p[0] = 1
	for i := range 8 {
		p[i+1] = 31 * p[i]
	}
	return p
}()

// Hash continues Hadoop's hash h over data: 31*h + b for each byte, which counts as signed.
func Hash(h int32, data []byte) int32 {
	for ; len(data) > 8; data = data[8:] {
		h = h*powers[8] + hashWord(binary.BigEndian.Uint64(data))
	}
	if n := len(data); cap(data) >= 8 {
		// A loop over the last bytes would be mispredicted at every key.
		return h*powers[n] + hashWord(binary.BigEndian.Uint64(data[:8])>>(64-8*n))
	}
	for _, b := range data {
		h = 31*h + int32(int8(b))
	}
	return h
}

// hashWord hashes eight bytes from 0. It adds 128 to each to make it unsigned,
// joins neighbours in lanes of 16 and then 32 bits, and takes the excess off again.
func hashWord(word uint64) int32 {
	const bytes, pairs, excess = 0x00ff00ff00ff00ff, 0x0000ffff0000ffff, 128 * (31*31*31*31*31*31*31*31 - 1) / 30 % (1 << 32)
	word ^= 0x8080808080808080
	word = word>>8&bytes*31 + word&bytes
	word = word>>16&pairs*(31*31) + word&pairs
	return int32(word>>32*(31*31*31*31) + word - excess)
}

// PartitionOf turns a Hadoop hash into a partition.
func PartitionOf(h int32, partitions int) int { return int(uint32(h&0x7fffffff) % uint32(partitions)) }
