package delaycount

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
)

const (
	// headSize is how far into a file its header may be.
	headSize      = 64 << 10
	maxTitles     = 50
	separators    = ",;\t|"
	byteOrderMark = "\ufeff"
)

// layout is where one file keeps the cells that the job reads.
type layout struct {
	separator byte
	// year and month are the same column if it holds a date.
	year, month, delay int
	header             []string
	// width is the header's number of cells, or 0 if there is no header.
	width int
	// named leaves out the empty cells at the header's end.
	named int
	// preamble is the header and the titles above it, which cat may repeat.
	preamble []string

	scanner
	cells [][]byte
	// date is that of any row that begins with dated.
	date  row
	dated []byte
}

// under completes a layout for a header, which may be nil.
func (l *layout) under(header []string) *layout {
	l.header, l.last, l.width, l.named = header, max(l.year, l.month, l.delay), len(header), len(header)
	for l.named > 0 && header[l.named-1] == "" {
		l.named--
	}
	return l
}

// findLayout reads the start of a file, down to a header that names the columns.
// With none, the columns go by position, and only what is above the first numbers is no row.
func (c columns) findLayout(head []byte) (*layout, error) {
	var (
		seen, titles, widest []string
		firstRow             string
		closest              = &missingError{}
		separator            = byte(',')
	)
	for line := range linesOf(head) {
		if isBlank(line) {
			continue
		}
		if seen = append(seen, string(line)); len(seen) > maxTitles {
			break
		}
		itsSeparator, cells := widestSplit(line)
		l, err := c.byHeader(cells)
		missing, isMissing := errors.AsType[*missingError](err)
		switch {
		case err != nil && !isMissing:
			return nil, err
		case err == nil && !c.allByNumber():
			l.separator, l.preamble = itsSeparator, seen
			return l.under(cells), nil
		case firstRow != "":
		case isData(cells):
			firstRow, separator = string(line), itsSeparator
		default:
			if titles = seen; len(cells) >= len(widest) {
				if widest, separator = cells, itsSeparator; isMissing {
					closest = &missingError{missing.columns, string(line)}
				}
			}
		}
		// A line that could be a row by position is no title.
		if firstRow != "" && (c.allByNumber() || len(cells) > c.delay.position) {
			break
		}
	}
	if firstRow == "" && len(closest.columns) > 0 {
		return nil, closest
	}
	if firstRow == "" {
		titles = titles[:min(len(titles), 1)]
	}
	titles = slices.DeleteFunc(titles, func(line string) bool { return strings.ContainsAny(line[:1], "0123456789") })
	return c.byPosition(separator, titles, widest, closest, firstRow)
}

func linesOf(head []byte) iter.Seq[[]byte] {
	return bytes.FieldsFuncSeq(bytes.TrimPrefix(head, []byte(byteOrderMark)), func(r rune) bool { return r == '\n' || r == '\r' })
}

func (c columns) anyByNumber() bool {
	return c.delay.byNumber || c.date.byNumber || c.year.byNumber || c.month.byNumber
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
	if _, cells := widestSplit([]byte(firstRow)); !c.delay.byNumber && contradictsExpo(cells) {
		return nil, fmt.Errorf("it has no header, and its first row, %.300q, is not laid out as the Data Expo's; "+
			"give -D %s=NUMBER -D %s=NUMBER -D %s=NUMBER, counting from 1", firstRow, c.year.option, c.month.option, c.delay.option)
	}
	l := &layout{separator: separator, year: c.year.position, month: c.month.position, delay: c.delay.position, preamble: preamble}
	if c.date.byNumber {
		l.year, l.month = c.date.position, c.date.position
	}
	if !hasHeader {
		header = nil
	}
	return l.under(header), nil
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
