package delaycount

import (
	"bytes"
	"fmt"
	"slices"
)

// status is a row's counter. The first three are the sign of its delay, plus one.
type status int

const (
	early status = iota
	scheduled
	delayed
	notAvailable
)

var statusNames = [...]string{"EARLY", "SCHEDULED", "DELAY", "NOT_AVAILABLE"}

type row struct {
	year, month int
	status      status
}

func (l *layout) read(line []byte) (r row, err error) {
	if !l.scan(line, l.separator) {
		return l.readCarefully(line)
	}
	// Files are mostly in order of date, so a row usually begins as the one before it did.
	if len(l.dated) == 0 || !bytes.HasPrefix(line, l.dated) {
		yearStart, yearEnd := l.cell(l.year)
		monthStart, monthEnd := l.cell(l.month)
		l.dated = l.dated[:0]
		if l.date, err = l.parseMonth(line[yearStart:yearEnd], line[monthStart:monthEnd]); err != nil {
			return r, err
		}
		if end := max(yearEnd, monthEnd); end < len(line) {
			l.dated = append(l.dated, line[:end+1]...)
		}
	}
	start, end := l.cell(l.delay)
	r = l.date
	var ok bool
	if r.status, ok = integerStatus(line[start:end]); !ok {
		r.status, err = parseStatus(line[start:end])
	}
	return r, err
}

func (l *layout) readCarefully(line []byte) (r row, err error) {
	if l.cells, err = splitCells(l.cells[:0], line, l.separator); err != nil {
		return r, err
	}
	cells := l.cells
	switch {
	case len(cells) <= l.last:
		return r, fmt.Errorf("it has %d cells, and column %d is needed (see -D column.year, column.month, column.arrival and column.departure)", len(cells), l.last+1)
	case len(cells) < l.named:
		return r, fmt.Errorf("it has %d cells and the header %d, so it may be cut short or its columns may have shifted", len(cells), l.named)
	case l.width == 0 || len(cells) <= l.width:
		// Only a row that fits the header may vouch for others, whose extra cells would go unchecked.
		l.regular = len(cells)
	case slices.ContainsFunc(cells[l.width:], func(cell []byte) bool { return len(trimCell(cell)) > 0 }):
		return r, fmt.Errorf("it has %d cells and the header %d, so its columns may have shifted", len(cells), l.width)
	}
	if r, err = l.parseMonth(cells[l.year], cells[l.month]); err == nil {
		r.status, err = parseStatus(cells[l.delay])
	}
	return r, err
}

func (l *layout) parseMonth(year, month []byte) (r row, err error) {
	var ok bool
	if l.year == l.month {
		if r.year, r.month, ok = parseDate(trimCell(year)); !ok {
			return r, fmt.Errorf("the date is %.40q, and must be written year first, as in 2019-01-31", year)
		}
	} else if r.year, ok = parseWhole(year); !ok || r.year > 9999 {
		return r, fmt.Errorf("the year is %.40q", year)
	} else {
		r.month, ok = parseWhole(month)
	}
	if !ok || r.month < 1 || r.month > 12 {
		return r, fmt.Errorf("the month is %.40q, not a number from 1 to 12", month)
	}
	return r, nil
}

func parseStatus(delay []byte) (status, error) {
	if s, ok := plainStatus(delay); ok {
		return s, nil
	}
	text := trimCell(delay)
	if len(text) == 0 || string(text) == "NA" || string(text) == `\N` {
		return notAvailable, nil
	}
	s, ok := signOf(text)
	if !ok {
		return s, fmt.Errorf(`the delay is %.40q, not a number, NA, \N or empty`, delay)
	}
	return s, nil
}
