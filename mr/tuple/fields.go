package tuple

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
)

// Fields reads an encoded key from its start. Asking for a field that the key
// does not have next is a bug in the job, and panics.
type Fields struct{ rest []byte }

// Read returns the fields of an encoded key.
func Read(key []byte) *Fields { return &Fields{key} }

// Prefix returns a Group function that groups keys by their first n fields.
func Prefix(n int) func(key []byte) int {
	return func(key []byte) (length int) {
		for i := 0; i < n && length < len(key); i++ {
			length += fieldSize(key[length:])
		}
		return length
	}
}

// Skip passes over a field of any type.
func (f *Fields) Skip() *Fields {
	f.rest = f.rest[fieldSize(f.rest):]
	return f
}

// Bytes returns a field added by Bytes or Text. It may share memory with the key.
func (f *Fields) Bytes() []byte {
	value, flip := f.next(bytesTag, "string")
	value = value[: len(value)-2 : len(value)-2]
	if flip == 0 && bytes.IndexByte(value, 0) < 0 {
		return value
	}
	plain := make([]byte, 0, len(value))
	for i := 0; i < len(value); i++ {
		if plain = append(plain, value[i]^flip); value[i] == flip {
			i++
		}
	}
	return plain
}

// Text returns a field added by Bytes or Text.
func (f *Fields) Text() string { return string(f.Bytes()) }

// Int returns a field added by Int.
func (f *Fields) Int() int64 { return int64(f.word(intTag, "integer") ^ signBit) }

// Float returns a field added by Float.
func (f *Fields) Float() float64 {
	word := f.word(floatTag, "float")
	if word&signBit == 0 {
		return math.Float64frombits(^word)
	}
	return math.Float64frombits(word &^ signBit)
}

func (f *Fields) word(tag byte, name string) uint64 {
	value, flip := f.next(tag, name)
	return binary.BigEndian.Uint64(value) ^ uint64(int8(flip))
}

func (f *Fields) next(tag byte, name string) (value []byte, flip byte) {
	if len(f.rest) == 0 || f.rest[0]^flipOf(f.rest) != tag {
		panic(fmt.Sprintf("tuple: the next field of the key is no %s: %.40q", name, f.rest))
	}
	size := fieldSize(f.rest)
	value, flip, f.rest = f.rest[1:size], flipOf(f.rest), f.rest[size:]
	return value, flip
}

// flipOf returns 0xff for a descending field, and 0 for any other.
func flipOf(field []byte) byte { return byte(int8(field[0]) >> 7) }

func fieldSize(field []byte) int {
	flip := flipOf(field)
	switch field[0] ^ flip {
	case intTag, floatTag:
		return 1 + 8
	case bytesTag:
		for size := 1; ; {
			zero := bytes.IndexByte(field[size:], flip)
			if size += zero + 2; zero < 0 || size > len(field) {
				break
			}
			if field[size-1]^flip == ended {
				return size
			}
		}
	}
	panic(fmt.Sprintf("tuple: not a key made by tuple.Key: %.40q", field))
}
