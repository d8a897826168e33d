package streaming

import (
	"bytes"
	"encoding/binary"
	"errors"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"unicode/utf16"

	"github.com/kubereduce/kubereduce/internal/javatext"
)

// function is one of Hadoop's value aggregators.
type function struct {
	name string
	// parse appends a value's state. Functions that count items return the item too.
	parse func(dst, value []byte) (item, state []byte, err error)
	// merge may overwrite earlier.
	merge func(earlier, later []byte) []byte
	// A function has either format, for its one state, or summarize, for its items.
	format    func(dst, state []byte) []byte
	summarize func(dst []byte, items totals) []byte
}

// totals says how many items have each total.
type totals map[int64]int64

var functions = []*function{
	{name: "LongValueSum", parse: parseLong, merge: mergeLongs(sum), format: formatLong},
	{name: "LongValueMax", parse: parseLong, merge: mergeLongs(func(a, b int64) int64 { return max(a, b) }), format: formatLong},
	{name: "LongValueMin", parse: parseLong, merge: mergeLongs(func(a, b int64) int64 { return min(a, b) }), format: formatLong},
	{name: "DoubleValueSum", parse: parseDouble, merge: mergeLongs(sumDoubles), format: formatDouble},
	{name: "StringValueMax", parse: parseString, merge: keepString(1), format: formatString},
	{name: "StringValueMin", parse: parseString, merge: keepString(-1), format: formatString},
	{name: "UniqValueCount", parse: parseItem, merge: func(earlier, _ []byte) []byte { return earlier }, summarize: countItems},
	{name: "ValueHistogram", parse: parseCountedItem, merge: mergeLongs(sum), summarize: histogram},
}

func long(state []byte) int64 {
	n, _ := binary.Varint(state)
	return n
}

func sum(a, b int64) int64 { return a + b }

func parseLong(dst, value []byte) (item, state []byte, err error) {
	n, err := strconv.ParseInt(string(value), 10, 64)
	return nil, binary.AppendVarint(dst, n), err
}

func mergeLongs(combine func(a, b int64) int64) func(earlier, later []byte) []byte {
	return func(earlier, later []byte) []byte {
		return binary.AppendVarint(earlier[:0], combine(long(earlier), long(later)))
	}
}

func formatLong(dst, state []byte) []byte { return strconv.AppendInt(dst, long(state), 10) }

var javaSpecials = regexp.MustCompile(`^[-+]?(NaN|Infinity)$`)

// parseDouble takes what Double.parseDouble does. The state is the number's bits.
func parseDouble(dst, value []byte) (item, state []byte, err error) {
	value = bytes.TrimSpace(value)
	if n := len(value); n > 1 && value[n-2] <= '9' && bytes.ContainsAny(value[n-1:], "dDfF") {
		value = value[:n-1]
	}
	f, err := strconv.ParseFloat(string(value), 64)
	if errors.Is(err, strconv.ErrRange) {
		err = nil
	} else if bytes.ContainsRune(value, '_') || (math.IsNaN(f) || math.IsInf(f, 0)) && !javaSpecials.Match(value) {
		err = strconv.ErrSyntax
	}
	return nil, binary.AppendVarint(dst, int64(math.Float64bits(f))), err
}

func sumDoubles(a, b int64) int64 {
	return int64(math.Float64bits(math.Float64frombits(uint64(a)) + math.Float64frombits(uint64(b))))
}

func formatDouble(dst, state []byte) []byte {
	// Hadoop's sum starts from 0.0, so it is never -0.0.
	return javatext.AppendFloat(dst, math.Float64frombits(uint64(sumDoubles(0, long(state)))), 64)
}

func parseString(dst, value []byte) (item, state []byte, err error) {
	return nil, append(dst, value...), nil
}

func formatString(dst, state []byte) []byte { return append(dst, state...) }

func keepString(sign int) func(earlier, later []byte) []byte {
	return func(earlier, later []byte) []byte {
		if compareUTF16(later, earlier) == sign {
			return append(earlier[:0], later...)
		}
		return earlier
	}
}

// compareUTF16 orders text as Java does. That is byte order unless it has a character past U+FFFF.
func compareUTF16(a, b []byte) int {
	isWide := func(b byte) bool { return b >= 0xf0 }
	if !slices.ContainsFunc(a, isWide) && !slices.ContainsFunc(b, isWide) {
		return bytes.Compare(a, b)
	}
	return slices.Compare(utf16.Encode(bytes.Runes(a)), utf16.Encode(bytes.Runes(b)))
}

func parseItem(dst, value []byte) (item, state []byte, err error) { return value, dst, nil }

func parseCountedItem(dst, value []byte) (item, state []byte, err error) {
	tab := bytes.LastIndexByte(value, '\t')
	if tab < 0 {
		return value, binary.AppendVarint(dst, 1), nil
	}
	_, state, err = parseLong(dst, value[tab+1:])
	return value[:tab], state, err
}

func countItems(dst []byte, items totals) []byte { return strconv.AppendInt(dst, items[0], 10) }

// histogram appends the number of items and their totals' least, median, greatest, mean and standard deviation.
func histogram(dst []byte, items totals) []byte {
	sorted := slices.Sorted(maps.Keys(items))
	var count, grandTotal int64
	for total, n := range items {
		count, grandTotal = count+n, grandTotal+total*n
	}
	mean := float64(grandTotal) / float64(count)
	var median, seen int64
	var squares float64
	for _, total := range sorted {
		if seen <= count/2 {
			median = total
		}
		seen += items[total]
		// One at a time and unfused, to round as Hadoop does.
		for range items[total] {
			squares += float64((float64(total) - mean) * (float64(total) - mean))
		}
	}
	for _, n := range []int64{count, sorted[0], median, sorted[len(sorted)-1]} {
		dst = append(strconv.AppendInt(dst, n, 10), '\t')
	}
	dst = append(javatext.AppendFloat(dst, mean, 64), '\t')
	return javatext.AppendFloat(dst, math.Sqrt(squares/float64(count)), 64)
}
