package streaming

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/kubereduce/kubereduce/internal/conf"
	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/shuffle"
	"github.com/kubereduce/kubereduce/mr/tuple"
)

// partitioner is Hadoop's HashPartitioner, for text or byNumber, or else its KeyFieldBasedPartitioner.
type partitioner struct {
	keyFields
	byFields, byNumber bool
}

func partitionerOf(options *conf.Reader) partitioner {
	switch conf.ClassName(options.String(conf.Partitioner, "HashPartitioner")) {
	case "HashPartitioner":
	case "KeyFieldBasedPartitioner":
		specs := options.String(conf.PartitionerOptions, "")
		if options.Has(conf.PartitionFields) {
			specs = ""
			if n := options.Int(conf.PartitionFields, 0, 0, math.MaxInt32/10); n > 0 {
				specs = fmt.Sprintf("-k1,%d", n)
			}
		}
		return partitioner{keyFields: keyFieldsOf(options, conf.PartitionerOptions, specs), byFields: true}
	default:
		options.Reject(conf.Partitioner, "KeyFieldBasedPartitioner or HashPartitioner of org.apache.hadoop.mapred.lib; any other partitioner "+needsJVM)
	}
	return partitioner{}
}

func (p *partitioner) partition(key []byte, partitions int) int {
	if p.byNumber {
		offset, _ := strconv.ParseInt(string(key), 10, 64)
		return shuffle.PartitionOf(int32(offset), partitions)
	}
	if !p.byFields {
		return shuffle.HashPartition(key, partitions)
	}
	// This partitioner goes through a Java string.
	if !utf8.Valid(key) {
		key, _ = unicode.UTF8.NewDecoder().Bytes(key) // it replaces what it cannot decode
	}
	var h int32
	for _, spec := range p.specs {
		text, _ := spec.of(key, p.separator)
		h = shuffle.Hash(h, text)
	}
	if len(p.specs) == 0 {
		for _, r := range string(key) {
			if high, low := utf16.EncodeRune(r); high != utf8.RuneError {
				h, r = 31*h+high, low
			}
			h = 31*h + r
		}
	}
	return shuffle.PartitionOf(h, partitions)
}

// cutOf returns where -sorted may cut a sort key without parting keys that the partitioner keeps together.
func cutOf(o order, p partitioner) (func(sortKey []byte) int, error) {
	if len(p.specs) == 0 {
		return nil, nil
	}
	// Keys that agree on the partitioner's ranges agree on any leading comparator specs among them.
	covered := 0
	for covered < len(o.specs) && slices.ContainsFunc(p.specs, o.specs[covered].liesIn) {
		covered++
	}
	if covered > 0 {
		return tuple.Prefix(covered), nil
	}
	if first := p.specs[0]; len(o.specs) == 0 && len(p.separator) == 1 && first.keyRange == (keyRange{1, 1, max(first.endField, 1), 0}) {
		return leadingFields(first.endField, p.separator[0]), nil
	}
	return nil, failure.Usage.Errorf("-sorted gives reducers key ranges, which could part keys that the partitioner keeps together; "+
		"begin %s with the partitioner's fields, or drop one of the two", conf.ComparatorOptions)
}

func (s keySpec) liesIn(outer keySpec) bool {
	wholeFields := outer.char == 1 && outer.endChar == 0 && s.endChar == 0 && s.char == 1
	return s.keyRange == outer.keyRange || wholeFields && s.field >= outer.field && s.endField > 0 && (outer.endField == 0 || s.endField <= outer.endField)
}

// leadingFields cuts within the first n fields, and before any byte that sorts below the separator:
// "a-b" would fall between "a" and "a.x".
func leadingFields(n int, separator byte) func([]byte) int {
	return func(key []byte) int {
		left := n
		for i, b := range key {
			if b == separator {
				left--
			}
			if b < separator || left == 0 {
				return i
			}
		}
		return len(key)
	}
}
