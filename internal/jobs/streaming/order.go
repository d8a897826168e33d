package streaming

import (
	"bytes"
	"encoding/binary"
	"strings"

	"github.com/kubereduce/kubereduce/internal/conf"
	"github.com/kubereduce/kubereduce/mr/tuple"
)

// order is the job's comparator. A sort key is a tuple field for each spec and
// then the original key, which breaks ties. With no specs it is the key itself.
type order struct {
	keyFields
	specsLength func(sortKey []byte) int
}

func orderOf(options *conf.Reader) order {
	class := options.String(conf.Comparator, "")
	switch name := conf.ClassName(strings.Replace(class, "mapreduce.lib.partition.", "mapred.", 1)); name {
	case "", "org.apache.hadoop.io.Text$Comparator":
	case "KeyFieldBasedComparator":
		fields := keyFieldsOf(options, conf.ComparatorOptions, options.String(conf.ComparatorOptions, ""))
		return order{fields, tuple.Prefix(len(fields.specs))}
	default:
		options.Reject(conf.Comparator, "org.apache.hadoop.mapred.lib.KeyFieldBasedComparator; any other comparator "+needsJVM)
	}
	return order{}
}

func numericOrder() order {
	return order{keyFields{specs: []keySpec{{keyRange: wholeKey, numeric: true}}}, tuple.Prefix(1)}
}

// group returns the length of the part of a sort key that the comparator sees.
func (o *order) group() func([]byte) int {
	if len(o.specs) == 0 {
		return nil
	}
	return o.specsLength
}

func (o *order) original(sortKey []byte) []byte {
	if len(o.specs) == 0 {
		return sortKey
	}
	return sortKey[o.specsLength(sortKey):]
}

// sortKeys encodes keys in buffers of its own.
type sortKeys struct {
	*order
	fields        tuple.Key
	field, joined []byte
}

func (o *order) encoder() *sortKeys { return &sortKeys{order: o} }

func (s *sortKeys) encode(key []byte) []byte {
	if len(s.specs) == 0 {
		return key
	}
	return s.encodeFields(key)
}

func (s *sortKeys) encodeFields(key []byte) []byte {
	s.fields.Reset()
	for _, spec := range s.specs {
		// A missing range is an empty field, so that it sorts before any that is there.
		switch text, ok := spec.of(key, s.separator); {
		case !ok:
			s.field = s.field[:0]
		case spec.numeric:
			s.field = appendDecimal(s.field[:0], text)
		default:
			s.field = append(append(s.field[:0], 1), text...)
		}
		if s.fields.Bytes(s.field); spec.reverse {
			s.fields.Descending()
		}
	}
	s.joined = append(append(s.joined[:0], s.fields.Encoded()...), key...)
	return s.joined
}

// appendDecimal appends bytes that sort as the number at the start of text
// does, exactly and whatever its length. Text that is no number is zero.
func appendDecimal(dst, text []byte) []byte {
	const zero, longWhole = 0x80, 0xf0
	text, negative := bytes.CutPrefix(text, []byte{'-'})
	for len(text) > 0 && text[0] == '0' {
		text = text[1:]
	}
	whole := text[:countDigits(text)]
	var fraction []byte
	if rest := text[len(whole):]; len(rest) > 0 && rest[0] == '.' {
		fraction = bytes.TrimRight(rest[1:1+countDigits(rest[1:])], "0")
	}
	if len(whole)+len(fraction) == 0 {
		return append(dst, zero)
	}

	start := len(dst)
	if size := zero + 1 + len(whole); size < longWhole {
		dst = append(dst, byte(size))
	} else {
		dst = binary.BigEndian.AppendUint32(append(dst, longWhole), uint32(len(whole)))
	}
	dst = append(append(dst, whole...), fraction...)
	if negative {
		// The end mark puts -1 after -1.5.
		dst = append(dst, 1)
		for i := start; i < len(dst); i++ {
			dst[i] = ^dst[i]
		}
	}
	return dst
}

func countDigits(text []byte) int {
	n := 0
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return n
}
