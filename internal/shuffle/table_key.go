package shuffle

import "encoding/binary"

const (
	maxInlineKey = 15
	longKey      = 0xff << 56
)

// tableKey is a key of up to 15 bytes, with its length plus one in the top byte
// of high. For a longer key, low is its hash and high is longKey and its offset
// in a buffer. No key is the zero value.
type tableKey struct{ low, high uint64 }

// inlineMasks keep the first n bytes of a tableKey.
var inlineMasks = func() (masks [maxInlineKey + 1]tableKey) {
	for n := range masks {
		masks[n] = tableKey{1<<(8*n) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return masks
}()

// inlineKey reads a short key by loads that overlap, never past its end.
func inlineKey(key []byte) tableKey {
	n := len(key)
	k := tableKey{high: uint64(n+1) << 56}
	switch {
	case n >= 8:
		k.low = binary.LittleEndian.Uint64(key)
		k.high |= binary.LittleEndian.Uint64(key[n-8:]) >> (8 * (16 - n))
	case n >= 4:
		k.low = uint64(binary.LittleEndian.Uint32(key)) | uint64(binary.LittleEndian.Uint32(key[n-4:]))<<(8*(n-4))
	case n > 0:
		k.low = uint64(key[0]) | uint64(key[n/2])<<(8*(n/2)) | uint64(key[n-1])<<(8*(n-1))
	}
	return k
}

// in returns a long key, which follows its length in buffer.
func (k tableKey) in(buffer []byte) []byte {
	buffer = buffer[k.high&^longKey:]
	return buffer[4 : 4+binary.LittleEndian.Uint32(buffer)]
}

// bytes returns any key. A short one is written to scratch.
func (k tableKey) bytes(buffer []byte, scratch *[maxInlineKey + 1]byte) []byte {
	if k.high >= longKey {
		return k.in(buffer)
	}
	binary.LittleEndian.PutUint64(scratch[:], k.low)
	binary.LittleEndian.PutUint64(scratch[8:], k.high)
	return scratch[:scratch[maxInlineKey]-1]
}

func appendKey(buffer, key []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(buffer, uint32(len(key))), key...)
}
