package mr

import (
	"fmt"
	"reflect"
	"strconv"

	"github.com/kubereduce/kubereduce/internal/javatext"
	"github.com/kubereduce/kubereduce/internal/task"
)

// Output is a reducer's part file. If writing fails, so does the task.
type Output struct {
	part    *task.Part
	scratch []byte
}

// Write adds a line of key, a tab (or the job's output separator), and value.
func (o *Output) Write(key, value []byte) { o.part.Write(key, value) }

// WriteInt is Write for a value that is a whole number.
func (o *Output) WriteInt(key []byte, value int64) {
	o.scratch = strconv.AppendInt(o.scratch[:0], value, 10)
	o.part.Write(key, o.scratch)
}

// WriteFloat is Write for a value that is a number. It is written as Java writes it.
func (o *Output) WriteFloat(key []byte, value float64) {
	o.scratch = javatext.AppendFloat(o.scratch[:0], value, 64)
	o.part.Write(key, o.scratch)
}

// Line adds a line as it is.
func (o *Output) Line(line []byte) { o.part.Line(line) }

// Linef adds a line formatted as by fmt.Printf.
func (o *Output) Linef(format string, args ...any) {
	o.scratch = fmt.Appendf(o.scratch[:0], format, args...)
	o.part.Line(o.scratch)
}

// recordWriter returns the default way to write records to o.
func recordWriter[V any](o *Output) func(key []byte, value V) {
	if reflect.TypeFor[V]().Size() == 0 {
		return func(key []byte, _ V) { o.part.Line(key) }
	}
	held := new(V)
	format := textOf(held)
	return func(key []byte, value V) {
		*held = value
		o.scratch = format(o.scratch[:0])
		o.part.Write(key, o.scratch)
	}
}

// textOf returns a function that appends the value at a pointer as Hadoop would write it.
func textOf(pointer any) func(dst []byte) []byte {
	value := reflect.ValueOf(pointer).Elem()
	switch stringer, isStringer := pointer.(fmt.Stringer); {
	case isStringer:
		return func(dst []byte) []byte { return append(dst, stringer.String()...) }
	case value.CanInt():
		return func(dst []byte) []byte { return strconv.AppendInt(dst, value.Int(), 10) }
	case value.CanUint():
		return func(dst []byte) []byte { return strconv.AppendUint(dst, value.Uint(), 10) }
	case value.CanFloat():
		return func(dst []byte) []byte { return javatext.AppendFloat(dst, value.Float(), value.Type().Bits()) }
	case value.Kind() == reflect.String:
		return func(dst []byte) []byte { return append(dst, value.String()...) }
	case isBytes(value.Type()):
		return func(dst []byte) []byte { return append(dst, value.Bytes()...) }
	}
	return func(dst []byte) []byte { return fmt.Append(dst, value.Interface()) }
}
