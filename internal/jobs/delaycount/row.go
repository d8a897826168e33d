package delaycount

import (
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

func (l *layout) ready() *layout {
	l.last = max(l.year, l.month, l.delay)
	l.ends = make([]int32, min(l.last+1, headSize))
	return l
}

func (l *layout) read(line []byte) (row, error) {
	if l.scan(line, l.separator) {
		return l.parse(l.cell(line, l.year), l.cell(line, l.month), l.cell(line, l.delay))
	}
	var err error
	if l.cells, err = splitCells(l.cells[:0], line, l.separator); err != nil {
		return row{}, err
	}
	cells := l.cells
	switch {
	case len(cells) <= l.last:
		return row{}, fmt.Errorf("it has %d cells, and column %d is needed (see -D column.year, column.month, column.arrival and column.departure)", len(cells), l.last+1)
	case l.width > 0 && len(cells) > l.width && slices.ContainsFunc(cells[l.width:], func(cell []byte) bool { return len(trimCell(cell)) > 0 }):
		return row{}, fmt.Errorf("it has %d cells and the header %d, so its columns may have shifted", len(cells), l.width)
	}
	// Only a row that fits the header may vouch for others, whose extra cells would go unchecked.
	if (l.width == 0 || len(cells) <= l.width) && l.last < len(l.ends) {
		l.regular = len(cells)
	}
	return l.parse(cells[l.year], cells[l.month], cells[l.delay])
}

func (l *layout) parse(year, month, delay []byte) (r row, err error) {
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
	if r.status, ok = plainStatus(delay); ok {
		return r, nil
	}
	switch text := trimCell(delay); string(text) {
	case "", "NA", `\N`:
		r.status = notAvailable
	default:
		if r.status, ok = signOf(text); !ok {
			return r, fmt.Errorf(`the delay is %.40q, not a number, NA, \N or empty`, delay)
		}
	}
	return r, nil
}
