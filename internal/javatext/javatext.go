// Package javatext writes numbers as Java does, so that outputs match Hadoop's.
package javatext

import (
	"bytes"
	"math"
	"strconv"
)

// AppendFloat appends Double.toString of f, or Float.toString if bits is 32.
func AppendFloat(dst []byte, f float64, bits int) []byte {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case size == 0 || size >= 1e-3 && size < 1e7:
		return withPoint(strconv.AppendFloat(dst, f, 'f', -1, bits), len(dst))
	}
	start := len(dst)
	dst = strconv.AppendFloat(dst, f, 'E', -1, bits)
	mark := bytes.LastIndexByte(dst, 'E')
	exponent, _ := strconv.Atoi(string(dst[mark+1:]))
	return strconv.AppendInt(append(withPoint(dst[:mark], start), 'E'), int64(exponent), 10)
}

func withPoint(text []byte, start int) []byte {
	if bytes.IndexByte(text[start:], '.') < 0 {
		return append(text, ".0"...)
	}
	return text
}
