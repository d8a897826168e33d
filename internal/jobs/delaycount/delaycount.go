// Package delaycount is the built-in job that counts delayed US flights per month.
package delaycount

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/kubereduce/kubereduce/mr"
)

// The two tutorials that the job comes from each have a name for its main option.
const (
	workTypeOption  = "workType"
	delayTypeOption = "delayType"
	skipOption      = "skipBadRows"
)

const statusGroup, inputGroup, badRows = "DelayTimeStatus", "DelayInput", "BAD_ROWS"

// Counters returns the names of all the job's counters, by group.
func Counters() map[string][]string {
	return map[string][]string{statusGroup: statusNames[:], inputGroup: {badRows}}
}

// Job writes year,month and the number of flights with a delay above zero.
var Job = mr.Define("delaycount", func(c *mr.Conf) (mr.Job[int64], error) {
	kind, err := delayKind(c)
	if err != nil {
		return mr.Job[int64]{}, err
	}
	m := mapper{skipBadRows: c.Bool(skipOption, false)}
	m.columns, err = columnsOf(c, kind)
	return mr.Job[int64]{Map: m.mapRows, Fold: mr.Sum[int64]}, err
})

func delayKind(c *mr.Conf) (string, error) {
	choose := func(option string) string { return c.Choice(option, "", "departure", "arrival") }
	switch {
	case !c.Has(workTypeOption) && !c.Has(delayTypeOption):
		return "", fmt.Errorf("say which delay to count: -D %s=departure or -D %[1]s=arrival (%s means the same)", workTypeOption, delayTypeOption)
	case !c.Has(delayTypeOption):
		return choose(workTypeOption), nil
	case c.Has(workTypeOption) && choose(workTypeOption) != choose(delayTypeOption):
		return "", fmt.Errorf("%s and %s mean the same, but are set to different values", workTypeOption, delayTypeOption)
	}
	return choose(delayTypeOption), nil
}

type mapper struct {
	columns     columns
	skipBadRows bool
}

func (m mapper) mapRows(t *mr.Task, in *mr.Split, out *mr.Emitter[int64]) error {
	head, err := in.Head(headSize)
	if err != nil {
		return err
	}
	table, err := m.columns.layoutOf(head)
	if err != nil {
		return mr.Permanent(err)
	}
	var counts [len(statusNames)]mr.Counter
	for status, name := range statusNames {
		counts[status] = t.Counter(statusGroup, name)
	}

	keys := monthKeys{}
	for line := range in.Lines() {
		row, err := table.read(line)
		switch {
		case err == nil:
			counts[row.status].Add(1)
			if row.status == delayed {
				out.Emit(keys.of(row), 1)
			}
		case table.isFiller(line):
		default:
			if err := m.passOver(t, table, line, err); err != nil {
				return mr.Permanent(fmt.Errorf("cannot read the row at byte %d: %w", in.Offset(), err))
			}
		}
	}
	return nil
}

// passOver fails unless the job can go on after a line that could not be read.
func (m mapper) passOver(t *mr.Task, table *layout, line []byte, cause error) error {
	switch isHeader, fits := m.columns.laterHeader(table, line); {
	case fits:
	case isHeader:
		return fmt.Errorf("%.300q is a header with other columns than the file began with, which %s cannot skip; "+
			"give the joined files as separate inputs", line, skipOption)
	case m.skipBadRows:
		t.Counter(inputGroup, badRows).Add(1)
	default:
		return fmt.Errorf("%w; to count and skip such rows, give -D %s=true", cause, skipOption)
	}
	return nil
}

// monthKeys remembers the keys of the year last seen.
type monthKeys struct {
	year   int
	months [13][]byte
}

func (k *monthKeys) of(r row) []byte {
	if r.year != k.year {
		k.year = r.year
		for month := range k.months {
			k.months[month] = k.months[month][:0]
		}
	}
	key := &k.months[r.month]
	if len(*key) == 0 {
		*key = strconv.AppendInt(append(strconv.AppendInt(slices.Grow(*key, 16), int64(r.year), 10), ','), int64(r.month), 10)
	}
	return *key
}
