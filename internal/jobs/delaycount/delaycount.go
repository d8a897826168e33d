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
	table, err := m.columns.findLayout(head)
	if err != nil {
		return mr.Permanent(err)
	}
	var counts [len(statusNames)]mr.Counter
	for status, name := range statusNames {
		counts[status] = t.Counter("DelayTimeStatus", name)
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
		case m.skipBadRows:
			t.Counter("DelayInput", "BAD_ROWS").Add(1)
		default:
			return mr.Permanent(fmt.Errorf("cannot read the row at byte %d: %w; to count and skip such rows, give -D %s=true", in.Offset(), err, skipOption))
		}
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
