package delaycount

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// These checks find a file whose layout is not what it seems. Skipping rows
// would give it wrong counts, so skipBadRows does not apply to them.

// layoutOf returns the layout of the file that begins with head.
func (c columns) layoutOf(head []byte) (*layout, error) {
	const magicSize = 16
	l, err := c.findLayout(head)
	switch nul := bytes.IndexByte(head, 0); {
	case nul >= 0 && (nul < magicSize || err != nil):
		return nil, errors.New("it is not text: unpack a .zip, .xz or other archive first, and save a spreadsheet as CSV in UTF-8")
	case err != nil:
		return nil, err
	}
	return l, c.allowForRowNames(l, l.firstRows(head))
}

// contradictsExpo reports whether a row cannot be the Data Expo's, whole or cut to fewer columns.
func contradictsExpo(row []string) bool {
	const width, dayOfWeek, depTime = 29, 3, 4
	if len(row) == width || len(row) <= dayOfWeek {
		return false
	}
	if day, ok := parseWhole([]byte(row[dayOfWeek])); ok && day > 7 {
		return true
	}
	if len(row) < width {
		return false
	}
	// Kaggle's last cells are mostly empty, but it has the airline in place of a time.
	_, err := parseStatus([]byte(row[depTime]))
	return err != nil || strings.Join(row[width:], "") != ""
}

// firstRows returns the cells of the first whole rows of head.
func (l *layout) firstRows(head []byte) (rows [][][]byte) {
	const enough = 50
	if len(head) == headSize {
		head = head[:bytes.LastIndexAny(head, "\r\n")+1]
	}
	for line := range linesOf(head) {
		if !l.isFiller(line) {
			cells, _ := splitCells(nil, line, l.separator) // a bad row is reported when it is read
			if rows = append(rows, cells); len(rows) == enough {
				break
			}
		}
	}
	return rows
}

// allowForRowNames moves the columns along if the header is a cell short, as R's write.table leaves it.
func (c columns) allowForRowNames(l *layout, rows [][][]byte) error {
	wider, filled, quotedNames := 0, false, map[string]bool{}
	for _, cells := range rows {
		if len(cells) == l.width+1 {
			wider++
			filled = filled || len(trimCell(cells[l.width])) > 0
			if bytes.HasPrefix(cells[0], []byte(`"`)) {
				quotedNames[string(cells[0])] = true
			}
		}
	}
	if l.width == 0 || 2*wider <= len(rows) || !filled {
		return nil
	}
	// A column's number might count the row names or not.
	if len(quotedNames) < wider || c.anyByNumber() {
		return fmt.Errorf("its rows have %d cells and the header %d, so its columns may have shifted; "+
			"add the missing name to the header (in R, save with write.csv or row.names=FALSE)", l.width+1, l.width)
	}
	l.year, l.month, l.delay = l.year+1, l.month+1, l.delay+1
	l.under(append([]string{""}, l.header...))
	return nil
}

// laterHeader reports whether a line that is no row is a header, and if so whether l fits the rows beneath it.
func (c columns) laterHeader(l *layout, line []byte) (isHeader, fits bool) {
	if line[0]-'0' <= 9 {
		return false, false
	}
	separator, cells := widestSplit(line)
	known := map[string]bool{}
	for _, name := range slices.Concat(l.header, c.year.names, c.month.names, c.date.names, c.delay.names) {
		known[canonical(name)] = name != ""
	}
	names := slices.DeleteFunc(slices.Clone(cells), func(cell string) bool { return !known[canonical(cell)] })
	if len(names) < 2 || isData(cells) {
		return false, false
	}
	other, err := c.byHeader(cells)
	return true, err == nil && !c.anyByNumber() && separator == l.separator &&
		other.year == l.year && other.month == l.month && other.delay == l.delay && (l.width == 0 || other.under(cells).named == l.named)
}
