package delaycount

import (
	"bytes"
	"errors"
	"slices"
	"strings"
)

const (
	// headSize is how far into a file its header may be.
	headSize      = 64 << 10
	separators    = ",;\t|"
	byteOrderMark = "\ufeff"
)

// layout is where one file keeps the cells that the job reads.
type layout struct {
	separator byte
	// year and month are the same column if it holds a date.
	year, month, delay int
	// width is the header's number of cells, or 0 if there is no header.
	width int
	// preamble is the header and the titles above it, which cat may repeat.
	preamble []string

	scanner
	cells [][]byte
	// date is that of any row that begins with dated.
	date  row
	dated []byte
}

func (l *layout) ready() *layout {
	l.last = max(l.year, l.month, l.delay)
	return l
}

// findLayout reads the start of a file, down to its header or its first row of data.
func (c columns) findLayout(head []byte) (*layout, error) {
	var preamble []string
	var widest []string
	closest := &missingError{}
	lines := bytes.FieldsFuncSeq(bytes.TrimPrefix(head, []byte(byteOrderMark)), func(r rune) bool { return r == '\n' || r == '\r' })
	for line := range lines {
		if isBlank(line) {
			continue
		}
		separator, cells := widestSplit(line)
		l, err := c.byHeader(cells)
		missing, isMissing := errors.AsType[*missingError](err)
		switch {
		case err != nil && !isMissing:
			return nil, err
		case isData(cells) && (err != nil || c.allByNumber()):
			return c.byPosition(separator, preamble, widest, closest, string(line))
		}
		preamble = append(preamble, string(line))
		if err == nil && !c.allByNumber() {
			l.separator, l.preamble, l.width = separator, preamble, len(cells)
			return l.ready(), nil
		}
		if len(cells) >= len(widest) {
			if widest = cells; isMissing {
				closest = &missingError{missing.columns, string(line)}
			}
		}
	}
	if len(closest.columns) > 0 {
		return nil, closest
	}
	return c.byPosition(',', preamble, widest, closest, "")
}

func (c columns) allByNumber() bool {
	return c.delay.byNumber && (c.date.byNumber || c.year.byNumber && c.month.byNumber)
}

func (c columns) byHeader(header []string) (*layout, error) {
	year, yearErr := c.year.in(header)
	month, monthErr := c.month.in(header)
	delay, delayErr := c.delay.in(header)
	var dateErr error
	if c.date.given() || (year < 0 || month < 0) && !c.year.given() && !c.month.given() {
		var date int
		if date, dateErr = c.date.in(header); date >= 0 || c.date.given() {
			year, month, c.year, c.month = date, date, c.date, c.date
		}
	}
	if err := errors.Join(yearErr, monthErr, dateErr, delayErr); err != nil {
		return nil, err
	}
	var missing []column
	for i, position := range []int{year, month, delay} {
		if position < 0 {
			missing = append(missing, []column{c.year, c.month, c.delay}[i])
		}
	}
	if len(missing) > 0 {
		return nil, &missingError{columns: slices.CompactFunc(missing, func(a, b column) bool { return a.option == b.option })}
	}
	return &layout{year: year, month: month, delay: delay}, nil
}

// byPosition lays out a file whose data begins before any header that names the columns.
func (c columns) byPosition(separator byte, preamble, header []string, closest *missingError, firstRow string) (*layout, error) {
	// Guessing positions under a header that says something else would count the wrong column.
	hasHeader := len(slices.DeleteFunc(slices.Clone(header), func(cell string) bool { return cell == "" })) > 2
	if hasHeader && !c.allByNumber() {
		return nil, closest
	}
	named := slices.DeleteFunc([]column{c.year, c.month, c.date, c.delay}, func(c column) bool { return !c.byName })
	if len(named) > 0 && firstRow != "" && !c.allByNumber() {
		return nil, &missingError{named, firstRow}
	}
	l := &layout{separator: separator, year: c.year.position, month: c.month.position, delay: c.delay.position, preamble: preamble}
	if c.date.byNumber {
		l.year, l.month = c.date.position, c.date.position
	}
	if hasHeader {
		l.width = len(header)
	}
	return l.ready(), nil
}

// widestSplit cuts a line at whichever separator gives the most cells.
func widestSplit(line []byte) (separator byte, cells []string) {
	for _, candidate := range []byte(separators) {
		split, _ := splitCells(nil, line, candidate)
		// In a row, commas among another separator's cells are decimal commas.
		if len(split) > len(cells) || len(split) > 2 && separator == ',' && len(split) >= len(cells)-1 {
			separator, cells = candidate, cells[:0]
			for _, cell := range split {
				cells = append(cells, string(trimCell(cell)))
			}
		}
	}
	return separator, cells
}

func isData(cells []string) bool {
	numbers := 0
	for _, cell := range cells {
		_, _, isDate := parseDate([]byte(cell))
		if _, isNumber := signOf([]byte(cell)); isNumber || isDate {
			numbers++
		}
	}
	return numbers >= 2
}

func isBlank(line []byte) bool {
	return len(bytes.Trim(line, separators+" \"\x1a\u00a0"+byteOrderMark)) == 0
}

// isFiller reports whether a line that is no row is harmless: blank, a title or the header.
func (l *layout) isFiller(line []byte) bool {
	return isBlank(line) || slices.Contains(l.preamble, strings.TrimPrefix(string(line), byteOrderMark))
}
