package delaycount

import (
	"bytes"
	"encoding/binary"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// integerStatus reads up to seven digits, after a minus if there is one, with no
// branch that depends on them. It declines a cell with less than eight bytes of capacity.
func integerStatus(cell []byte) (status, bool) {
	if cap(cell) < 8 {
		return 0, false
	}
	word, negative := binary.LittleEndian.Uint64(cell[:8]), 0
	if byte(word) == '-' {
		negative = 1
	}
	length := len(cell) - negative
	digits := (word>>(8*negative&8) ^ 0x3030303030303030) << (8 * (8 - length) & 63)
	allDigits := (digits|(digits+0x7676767676767676))&0x8080808080808080 == 0
	return scheduled + status(min(digits, 1))*status(1-2*negative), allDigits && uint(length-1) < 7
}

// plainStatus reads a number such as -14 or 3.00. Only its sign matters, so a
// comma may be a decimal mark or separate thousands.
func plainStatus(text []byte) (status, bool) {
	if len(text) == 0 {
		return 0, false
	}
	negative := 0
	if text[0] == '-' {
		negative = 1
	}
	var sum uint
	marks := 0
	for _, b := range text[negative:] {
		if digit := uint(b) - '0'; digit <= 9 {
			sum |= digit
		} else if marks++; marks > 1 || b != '.' && b != ',' {
			return 0, false
		}
	}
	return scheduled + status(min(sum, 1))*status(1-2*negative), len(text) > negative+marks
}

// The ways in which spreadsheets and statistics packages write numbers and dates.
var (
	numberPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:\+|([-−(]))?((?:\d+|\d{1,3}(?:[.,'’ \x{a0}\x{202f}]\d{3})+)(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?(\))?$`)
	})
	groupedYearPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\+?([12])[.,'’ \x{a0}\x{202f}](\d{3})(?:[.,]0+)?$`)
	})
	// The Bureau of Transportation Statistics writes the month first, and always this time of day.
	btsDatePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\d\d?)/\d\d?/(\d{4}) 12:00:00 AM$`) })
)

func signOf(text []byte) (status, bool) {
	if sign, ok := plainStatus(text); ok {
		return sign, true
	}
	match := numberPattern().FindSubmatch(text)
	switch {
	case match == nil || (string(match[1]) == "(") != (match[3] != nil):
		return 0, false
	case !bytes.ContainsAny(match[2], "123456789"):
		return scheduled, true
	case match[1] != nil:
		return early, true
	}
	return delayed, true
}

func parseWhole(text []byte) (int, bool) {
	if n, ok := parseDigits(text); ok {
		return n, true
	}
	text = trimCell(text)
	if n, ok := parseDigits(bytes.TrimSuffix(text, []byte(".0"))); ok {
		return n, true
	}
	if match := groupedYearPattern().FindSubmatch(text); match != nil && string(match[2]) != "000" {
		return parseDigits(bytes.Join(match[1:], nil))
	}
	f, err := strconv.ParseFloat(strings.Replace(string(text), ",", ".", 1), 64)
	return int(f), err == nil && f >= 0 && f < 1e9 && f == math.Trunc(f)
}

func parseDigits(text []byte) (n int, ok bool) {
	for _, b := range text {
		if b -= '0'; b > 9 {
			return 0, false
		}
		n = 10*n + int(b)
	}
	return n, len(text) > 0 && len(text) < 10
}

func parseDate(text []byte) (year, month int, ok bool) {
	var yearText, monthText []byte
	if len(text) >= 10 && text[4] == text[7] && (text[4] == '-' || text[4] == '/') {
		yearText, monthText = text[:4], text[5:7]
	} else if match := btsDatePattern().FindSubmatch(text); match != nil {
		yearText, monthText = match[2], match[1]
	} else {
		return 0, 0, false
	}
	year, yearOK := parseDigits(yearText)
	month, monthOK := parseDigits(monthText)
	return year, month, yearOK && monthOK
}
