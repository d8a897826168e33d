package delaycount

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/kubereduce/kubereduce/mr"
)

const (
	columnPrefix    = "column."
	yearOption      = columnPrefix + "year"
	monthOption     = columnPrefix + "month"
	dateOption      = columnPrefix + "date"
	arrivalOption   = columnPrefix + "arrival"
	departureOption = columnPrefix + "departure"
)

// CheckOptions refuses a misspelt column option, without which another column would be counted.
func CheckOptions(names []string) error {
	known := []string{yearOption, monthOption, dateOption, arrivalOption, departureOption}
	for _, name := range names {
		if strings.HasPrefix(strings.ToLower(name), columnPrefix) && !slices.Contains(known, name) {
			return fmt.Errorf("there is no option %s; the columns are %s", name, strings.Join(known, ", "))
		}
	}
	return nil
}

// column says how to find one of the cells that the job reads.
type column struct {
	label  string
	option string
	// names are the header's usual spellings, or the one that the user gave.
	names []string
	// position counts from 0. It is the Data Expo's unless the user gave a number.
	position int
	// byName and byNumber say how the user gave the column, if at all.
	byName, byNumber bool
}

// columns are all that the job may read. The date stands in for a missing year or month.
type columns struct{ year, month, date, delay column }

func columnsOf(c *mr.Conf, kind string) (columns, error) {
	all := columns{
		year:  column{label: "year", option: yearOption, names: []string{"Year"}, position: 0},
		month: column{label: "month", option: monthOption, names: []string{"Month"}, position: 1},
		date:  column{label: "date", option: dateOption, names: []string{"FL_DATE", "FlightDate"}},
		delay: column{label: "arrival delay", option: arrivalOption, names: []string{"ArrDelay", "ARRIVAL_DELAY"}, position: 14},
	}
	if kind == "departure" {
		all.delay = column{label: "departure delay", option: departureOption, names: []string{"DepDelay", "DEPARTURE_DELAY"}, position: 15}
	}
	for _, column := range []*column{&all.year, &all.month, &all.date, &all.delay} {
		given := strings.TrimSpace(c.String(column.option, ""))
		switch number, err := strconv.Atoi(given); {
		case given == "":
		case err != nil:
			column.names, column.byName = []string{given}, true
		case number < 1:
			return all, fmt.Errorf("option %s is %d, but columns are numbered from 1", column.option, number)
		default:
			column.position, column.byNumber = number-1, true
		}
	}
	return all, nil
}

func (c column) given() bool { return c.byName || c.byNumber }

// in returns the column's position in a header, or -1.
func (c column) in(header []string) (int, error) {
	if c.byNumber {
		return c.position, nil
	}
	if c.byName {
		if i := slices.Index(header, c.names[0]); i >= 0 && !slices.Contains(header[i+1:], c.names[0]) {
			return i, nil
		}
	}
	found := -1
	for i, cell := range header {
		if !slices.ContainsFunc(c.names, func(name string) bool { return canonical(name) == canonical(cell) }) {
			continue
		}
		if found >= 0 {
			return 0, fmt.Errorf("columns %d and %d of the header could both be the %s; choose with -D %s=NUMBER", found+1, i+1, c.label, c.option)
		}
		found = i
	}
	return found, nil
}

// canonical makes DepDelay, DEP_DELAY, dep.delay and "Dep Delay" one name.
func canonical(name string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFC.String(name))
}

// missingError names the columns that a header lacks, and the options that give them.
type missingError struct {
	columns []column
	header  string
}

func (e *missingError) Error() string {
	var labels, options []string
	for _, c := range e.columns {
		labels = append(labels, fmt.Sprintf("the %s (%s)", c.label, strings.Join(c.names, " or ")))
		options = append(options, "-D "+c.option+"=COLUMN")
	}
	return fmt.Sprintf("found no column for %s in %.300q; give %s, where COLUMN is a name or a number from 1",
		strings.Join(labels, ", "), e.header, strings.Join(options, " "))
}
