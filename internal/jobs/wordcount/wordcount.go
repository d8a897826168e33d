// Package wordcount is the built-in job that counts words, as Hadoop's example does.
package wordcount

import (
	"encoding/binary"
	"math/bits"

	"github.com/kubereduce/kubereduce/mr"
)

// Job writes each word with its count.
var Job = mr.Define("wordcount", func(*mr.Conf) (mr.Job[int64], error) {
	return mr.Job[int64]{Map: mapWords, Fold: mr.Sum[int64]}, nil
})

// blanks has a bit for each byte that ends a word for Java's StringTokenizer.
const blanks = 1<<' ' | 1<<'\t' | 1<<'\n' | 1<<'\r' | 1<<'\f'

func mapWords(_ *mr.Task, in *mr.Split, out *mr.Emitter[int64]) error {
	for text := range in.Blocks() {
		emitWords(text, out)
	}
	return nil
}

// emitWords finds blanks 64 bytes at a time, since a branch on every byte would
// be mispredicted at every word. The text ends with a blank.
func emitWords(text []byte, out *mr.Emitter[int64]) {
	start := 0
	for base := 0; base < len(text); base += 64 {
		for candidates := lowBytes(text[base:]); candidates != 0; candidates &= candidates - 1 {
			end := base + bits.TrailingZeros64(candidates)
			if blanks>>(text[end]&63)&uint64(1) == 0 {
				continue
			}
			if end > start {
				out.Emit(text[start:end], 1)
			}
			start = end + 1
		}
	}
}

// lowBytes has a bit for each of the first 64 bytes that is a space or below.
func lowBytes(text []byte) (mask uint64) {
	if len(text) < 64 {
		for i, b := range text {
			if b <= ' ' {
				mask |= 1 << i
			}
		}
		return mask
	}
	const ones, tops, gather = 0x0101010101010101, 0x8080808080808080, 0x0002040810204081
	low := func(at int) uint64 {
		word := binary.LittleEndian.Uint64(text[at:])
		return (^((word | tops) - ones*(' '+1) | word) & tops) * gather >> 56 << at
	}
	return low(0) | low(8) | low(16) | low(24) | low(32) | low(40) | low(48) | low(56)
}
