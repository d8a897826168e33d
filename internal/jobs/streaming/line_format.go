package streaming

import "bytes"

// lineFormat is how a line to or from a script holds a key and a value.
type lineFormat struct {
	separator []byte
	keyFields int
	keyOnly   bool
	// joined says that a line is a key that was cut before, a separator and a value.
	joined bool
}

// cut parts a line at its keyFields-th separator. With fewer, it is all key.
func (f *lineFormat) cut(line []byte) (key, value []byte) {
	if f.keyOnly && f.joined {
		return bytes.TrimSuffix(line, f.separator), nil
	} else if f.keyOnly {
		return line, nil
	}
	start := 0
	for left := f.keyFields; ; left-- {
		var n int
		if len(f.separator) == 1 {
			n = bytes.IndexByte(line[start:], f.separator[0])
		} else {
			n = bytes.Index(line[start:], f.separator)
		}
		if n < 0 && f.joined && start > 0 {
			return line[:start-len(f.separator)], line[start:]
		} else if n < 0 {
			return line, nil
		}
		if start += n + len(f.separator); left <= 1 {
			return line[:start-len(f.separator)], line[start:]
		}
	}
}
