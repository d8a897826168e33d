package mr

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
)

// JSON is a Codec for any type that encoding/json can handle, maps and slices included.
// A job is refused if its values have a field that JSON would drop, unless that is tagged `json:"-"`.
type JSON[V any] struct{}

// Append implements [Codec].
func (JSON[V]) Append(dst []byte, value *V) ([]byte, error) {
	data, err := json.Marshal(value)
	return append(dst, data...), err
}

// Decode implements [Codec].
func (JSON[V]) Decode(data []byte, value *V) error {
	*value = *new(V)
	return json.Unmarshal(data, value)
}

// checkCodec refuses the JSON codec for values that it would not keep whole.
func checkCodec[V any](codec Codec[V]) error {
	switch codec.(type) {
	case JSON[V], *JSON[V]:
		if err := (jsonCheck{}).value(jsonValue{reflect.TypeFor[V](), true}); err != nil {
			return fmt.Errorf(`mr.JSON would lose data from values of type %s: %w, or tag it json:"-"`, reflect.TypeFor[V](), err)
		}
	}
	return nil
}

// jsonCheck holds what has been visited, since types may be recursive.
type jsonCheck map[jsonValue]bool

type jsonValue struct {
	reflect.Type
	// addressable is false inside a map, where encoding/json calls no pointer method.
	addressable bool
}

func (v jsonValue) hasMarshaler() bool {
	if v.addressable && v.Kind() != reflect.Pointer {
		v.Type = reflect.PointerTo(v.Type)
	}
	return v.Implements(reflect.TypeFor[json.Marshaler]()) || v.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}

func (seen jsonCheck) value(v jsonValue) error {
	if seen[v] || v.hasMarshaler() {
		return nil
	}
	seen[v] = true
	switch kind := v.Kind(); kind {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return seen.value(jsonValue{v.Elem(), kind != reflect.Map && (kind != reflect.Array || v.addressable)})
	case reflect.Struct:
		return seen.fields(v, map[string]bool{})
	}
	return nil
}

// fields checks a struct's fields, with those of embedded structs, against the names that are taken.
func (seen jsonCheck) fields(v jsonValue, taken map[string]bool) (err error) {
	for i := 0; i < v.NumField() && err == nil; i++ {
		field := v.Field(i)
		tagged, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		name, inner := cmp.Or(tagged, field.Name), jsonValue{field.Type, v.addressable}
		if inner.Kind() == reflect.Pointer {
			inner = jsonValue{inner.Elem(), true}
		}
		embedded := field.Anonymous && inner.Kind() == reflect.Struct
		switch {
		case field.Tag.Get("json") == "-" || field.Name == "_" || field.Type.Size() == 0:
		case !field.IsExported() && !embedded:
			err = fmt.Errorf("the field %s of %s is not exported; export it", field.Name, v.Type)
		case taken[name]:
			err = fmt.Errorf("the field %s of %s has the JSON name of another; rename it", field.Name, v.Type)
		case embedded && tagged == "":
			taken[name] = true // which also stops at a struct that embeds itself
			err = seen.fields(inner, taken)
		default:
			taken[name] = true
			err = seen.value(inner)
		}
	}
	return err
}
