package mr

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"
	"unsafe"
)

// Codec turns values into bytes and back. The bytes live only as long as the run.
type Codec[V any] interface {
	// Append adds the encoding of a value to dst.
	Append(dst []byte, value *V) ([]byte, error)
	// Decode sets a value from all of data, which it may refer to.
	Decode(data []byte, value *V) error
}

// layoutCodec is the default Codec. It works from a list of where a value's
// fields lie in memory, so that it needs no reflection for each record.
type layoutCodec[V any] struct{ fields []field }

type field struct {
	kind         fieldKind
	offset, size uintptr
}

type fieldKind int

const (
	rawField fieldKind = iota
	varintField
	stringField
	bytesField
)

func newLayoutCodec[V any]() (*layoutCodec[V], error) {
	fields, ok := appendFields(nil, reflect.TypeFor[V](), 0)
	if !ok {
		return nil, fmt.Errorf("values of type %s hold a pointer, map, slice or interface, so the job needs a Codec such as mr.JSON, for which fields must be exported", reflect.TypeFor[V]())
	}
	return &layoutCodec[V]{fields}, nil
}

func appendFields(fields []field, t reflect.Type, offset uintptr) (_ []field, ok bool) {
	switch kind := t.Kind(); {
	case t.Size() == 0:
		return fields, true
	case kind == reflect.Int64 || kind == reflect.Int && t.Size() == 8:
		return append(fields, field{varintField, offset, 8}), true
	case kind >= reflect.Bool && kind <= reflect.Complex128:
		if last := len(fields) - 1; last >= 0 && fields[last].kind == rawField && fields[last].offset+fields[last].size == offset {
			fields[last].size += t.Size()
			return fields, true
		}
		return append(fields, field{rawField, offset, t.Size()}), true
	case kind == reflect.String:
		return append(fields, field{kind: stringField, offset: offset}), true
	case isBytes(t):
		return append(fields, field{kind: bytesField, offset: offset}), true
	case kind == reflect.Struct:
		ok = true
		for i := 0; ok && i < t.NumField(); i++ {
			fields, ok = appendFields(fields, t.Field(i).Type, offset+t.Field(i).Offset)
		}
	case kind == reflect.Array:
		ok = true
		for i := 0; ok && i < t.Len(); i++ {
			fields, ok = appendFields(fields, t.Elem(), offset+uintptr(i)*t.Elem().Size())
		}
	}
	return fields, ok
}

func isBytes(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8
}

// isFlat reports whether a V holds no pointers of any kind.
func isFlat[V any]() bool {
	fields, ok := appendFields(nil, reflect.TypeFor[V](), 0)
	return ok && !slices.ContainsFunc(fields, func(f field) bool { return f.kind >= stringField })
}

func (c *layoutCodec[V]) Append(dst []byte, value *V) ([]byte, error) {
	for _, f := range c.fields {
		switch at := unsafe.Add(unsafe.Pointer(value), f.offset); f.kind {
		case rawField:
			dst = append(dst, unsafe.Slice((*byte)(at), f.size)...)
		case varintField:
			dst = binary.AppendVarint(dst, *(*int64)(at))
		case stringField:
			dst = append(binary.AppendUvarint(dst, uint64(len(*(*string)(at)))), *(*string)(at)...)
		case bytesField:
			dst = append(binary.AppendUvarint(dst, uint64(len(*(*[]byte)(at)))), *(*[]byte)(at)...)
		}
	}
	return dst, nil
}

// Decode trusts data, which the shuffle has checksummed; if it were short, slicing would panic.
func (c *layoutCodec[V]) Decode(data []byte, value *V) error {
	for _, f := range c.fields {
		var used int
		switch at := unsafe.Add(unsafe.Pointer(value), f.offset); f.kind {
		case rawField:
			used = copy(unsafe.Slice((*byte)(at), f.size), data[:f.size])
		case varintField:
			*(*int64)(at), used = binary.Varint(data)
		case stringField, bytesField:
			length, n := binary.Uvarint(data)
			if used = n + int(length); f.kind == stringField {
				*(*string)(at) = string(data[n:used])
			} else {
				*(*[]byte)(at) = data[n:used:used]
			}
		}
		data = data[used:]
	}
	return nil
}
