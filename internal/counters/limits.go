package counters

import (
	"strings"
	"unicode"

	"github.com/kubereduce/kubereduce/internal/conf"
	"github.com/kubereduce/kubereduce/internal/failure"
)

// Hadoop's limits on the length of names, in characters.
const (
	maxCounterName = 64
	maxGroupName   = 128
)

// Limits bounds the counters that a job may define.
type Limits struct{ Counters, Groups int }

// LimitsOf reads the limits from a job's options.
func LimitsOf(c conf.Conf) (Limits, error) {
	options := c.Reader()
	limits := Limits{
		Counters: options.Int(conf.MaxCounters, 120, 0, 100_000),
		Groups:   options.Int(conf.MaxCounterGroups, 50, 0, 100_000),
	}
	return limits, options.Err()
}

// Check fails if s holds more of the user's counters or groups than l allows.
func (l Limits) Check(s Set) error {
	var counters, groups int
	for group, values := range s {
		if groupOrder[group] == "" {
			groups++
			counters += len(values)
		}
	}
	switch {
	case counters > l.Counters:
		return failure.Permanent.Errorf("too many counters: the limit is %d; raise it with -D %s=N", l.Counters, conf.MaxCounters)
	case groups > l.Groups:
		return failure.Permanent.Errorf("too many counter groups: the limit is %d; raise it with -D %s=N", l.Groups, conf.MaxCounterGroups)
	}
	return nil
}

// UserName returns the name under which a job's own counter is kept.
func UserName(group, counter string) (Name, error) {
	if groupOrder[group] != "" {
		return Name{}, failure.Permanent.Errorf("the counter group %q is the framework's; choose another", group)
	}
	return Name{clean(group, maxGroupName), clean(counter, maxCounterName)}, nil
}

// clean cuts a name as Hadoop does, and keeps it from forging lines of the counters block.
func clean(name string, limit int) string {
	characters := []rune(name)
	if len(characters) > limit {
		characters = characters[:limit-1]
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, string(characters))
}
