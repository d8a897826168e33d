// Package tuple builds keys of several fields that sort, as bytes, the way their fields do.
//
//	var key tuple.Key
//	out.Emit(key.Reset().Text(airport).Int(delay).Descending().Encoded(), value)
//
// Each field is a tag for its type and then its value. A descending field has all its bits flipped.
package tuple

import (
	"bytes"
	"encoding/binary"
	"math"
	"unsafe"
)

const (
	bytesTag = 1 + iota
	intTag
	floatTag

	// A zero in a string is followed by escaped. Followed by ended, it ends the string.
	escaped = 0xff
	ended   = 0x01

	signBit = 1 << 63
)

// Key is a key being built. Its zero value is empty; reuse one to avoid allocation.
type Key struct {
	data []byte
	last int
}

// Reset empties the key.
func (k *Key) Reset() *Key {
	k.data, k.last = k.data[:0], 0
	return k
}

// Bytes adds a field that sorts bytewise, a prefix first.
func (k *Key) Bytes(value []byte) *Key {
	k.last = len(k.data)
	data := append(k.data, bytesTag)
	for zero := bytes.IndexByte(value, 0); zero >= 0; zero = bytes.IndexByte(value, 0) {
		data, value = append(append(data, value[:zero+1]...), escaped), value[zero+1:]
	}
	k.data = append(append(data, value...), 0, ended)
	return k
}

// Text adds the same field as Bytes.
func (k *Key) Text(value string) *Key {
	return k.Bytes(unsafe.Slice(unsafe.StringData(value), len(value)))
}

// Int adds a whole number.
func (k *Key) Int(value int64) *Key { return k.word(intTag, uint64(value)^signBit) }

// Float adds a number. The two zeros are equal, and NaN sorts last.
func (k *Key) Float(value float64) *Key {
	switch {
	case math.IsNaN(value):
		return k.word(floatTag, math.MaxUint64)
	case value < 0:
		return k.word(floatTag, ^math.Float64bits(value))
	}
	return k.word(floatTag, math.Float64bits(value)|signBit)
}

func (k *Key) word(tag byte, value uint64) *Key {
	k.last = len(k.data)
	k.data = binary.BigEndian.AppendUint64(append(k.data, tag), value)
	return k
}

// Descending reverses the order of the field added last.
func (k *Key) Descending() *Key {
	field := k.data[k.last:]
	for i := range field {
		field[i] = ^field[i]
	}
	return k
}

// Encoded returns the key's bytes, which are valid until it is next changed.
func (k *Key) Encoded() []byte { return k.data }
