package mr

import (
	"unsafe"
)

// Emitter takes the records that Map or Combine produces.
type Emitter[V any] struct{ emit func(key []byte, value V) }

// Emit adds a record. It is done with key and value when it returns.
func (e *Emitter[V]) Emit(key []byte, value V) { e.emit(key, value) }

// EmitString is Emit for a key that is a string.
func (e *Emitter[V]) EmitString(key string, value V) {
	e.emit(unsafe.Slice(unsafe.StringData(key), len(key)), value)
}
