package streaming

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/kubereduce/kubereduce/internal/conf"
)

// keySpec is one -k of a partitioner or comparator: a range of a key's fields.
// Fields and characters count from 1; an end of 0 is open.
type keySpec struct {
	keyRange
	numeric, reverse bool
}

type keyRange struct{ field, char, endField, endChar int }

var wholeKey = keyRange{field: 1, char: 1}

var specPattern = regexp.MustCompile(`^-k(\d{1,9})(?:\.(\d{1,9}))?([nr]*)(?:,(\d{1,9})(?:\.(\d{1,9}))?([nr]*))?$`)

// parseKeySpecs reads options such as "-k2,2nr -k1,1". Global flags alone make one spec for the whole key.
func parseKeySpecs(options string) ([]keySpec, error) {
	var specs []keySpec
	var global keySpec
	for words := strings.Fields(options); len(words) > 0; words = words[1:] {
		word := words[0]
		if word == "-k" && len(words) > 1 {
			word, words = word+words[1], words[1:]
		}
		if word == "-n" || word == "-r" || word == "-nr" {
			global.setFlags(word)
			continue
		}
		match := specPattern.FindStringSubmatch(word)
		if match == nil {
			return nil, fmt.Errorf("%q is none of -n, -r, -nr and -kFIELD[.CHAR][nr][,FIELD[.CHAR][nr]]", word)
		}
		number := func(group, fallback int) int {
			if n, err := strconv.Atoi(match[group]); err == nil {
				return n
			}
			return fallback
		}
		spec := keySpec{keyRange: keyRange{number(1, 1), number(2, 1), number(4, 0), number(5, 0)}}
		if spec.field == 0 || spec.char == 0 {
			return nil, fmt.Errorf("%q starts at 0, but fields and characters count from 1", word)
		}
		spec.setFlags(match[3] + match[6])
		specs = append(specs, spec)
	}
	if len(specs) == 0 && global != (keySpec{}) {
		specs = []keySpec{{keyRange: wholeKey}}
	}
	for i := range specs {
		if spec := &specs[i]; !spec.numeric && !spec.reverse {
			spec.numeric, spec.reverse = global.numeric, global.reverse
		}
	}
	return specs, nil
}

func (s *keySpec) setFlags(flags string) {
	s.numeric = s.numeric || strings.Contains(flags, "n")
	s.reverse = s.reverse || strings.Contains(flags, "r")
}

// of returns the bytes of a key that the range covers, or false if it starts past the key.
func (r keyRange) of(key, separator []byte) ([]byte, bool) {
	start, ok := skipFields(key, separator, 0, r.field-1)
	fieldStart := start
	if start += r.char - 1; !ok || start >= len(key) {
		return nil, false
	}
	end := len(key)
	if r.endField > 0 {
		from, skip := fieldStart, r.endField-r.field
		if skip < 0 {
			from, skip = 0, r.endField-1
		}
		if from, ok = skipFields(key, separator, from, skip); ok && r.endChar > 0 {
			end = min(from+r.endChar, end)
		} else if n := bytes.Index(key[from:], separator); ok && n >= 0 {
			end = from + n
		}
	}
	return key[start:max(start, end)], true
}

func skipFields(key, separator []byte, from, fields int) (int, bool) {
	for range fields {
		n := bytes.Index(key[from:], separator)
		if n < 0 {
			return from, false
		}
		from += n + len(separator)
	}
	return from, true
}

// keyFields are key specs with the separator that they go by.
type keyFields struct {
	specs     []keySpec
	separator []byte
}

func keyFieldsOf(options *conf.Reader, name, text string) keyFields {
	specs, err := parseKeySpecs(text)
	if err != nil {
		options.Reject(name, "a list of key specs: "+err.Error())
	}
	return keyFields{specs, []byte(options.String(conf.KeyFieldSeparator, "\t"))}
}
