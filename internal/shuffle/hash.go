package shuffle

// HashPartition is Hadoop's HashPartitioner for a Text key.
func HashPartition(key []byte, partitions int) int {
	if partitions == 1 {
		return 0
	}
	return PartitionOf(Hash(1, key), partitions)
}

// Hash continues Hadoop's hash h over data, whose bytes count as signed.
func Hash(h int32, data []byte) int32 {
	for ; len(data) >= 4; data = data[4:] {
		h = 31*31*31*31*h + (31*31*31*int32(int8(data[0])) + 31*31*int32(int8(data[1])) + 31*int32(int8(data[2])) + int32(int8(data[3])))
	}
	for _, b := range data {
		h = 31*h + int32(int8(b))
	}
	return h
}

// PartitionOf turns a Hadoop hash into a partition.
func PartitionOf(h int32, partitions int) int { return int(uint32(h&0x7fffffff) % uint32(partitions)) }
