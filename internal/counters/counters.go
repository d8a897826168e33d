// Package counters holds a job's counters and prints them as Hadoop does.
package counters

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Set maps a group and a counter's name to its value. It is the form of counters.json.
type Set map[string]map[string]int64

// Add raises a counter, and lists it even if amount is zero.
func (s Set) Add(name Name, amount int64) {
	if s[name.Group] == nil {
		s[name.Group] = map[string]int64{}
	}
	s[name.Group][name.Counter] += amount
}

// Get returns a counter's value, or zero.
func (s Set) Get(name Name) int64 { return s[name.Group][name.Counter] }

// Merge adds all of other to s.
func (s Set) Merge(other Set) {
	for group, values := range other {
		for counter, value := range values {
			s.Add(Name{group, counter}, value)
		}
	}
}

// Groups returns the groups in Hadoop's order.
func (s Set) Groups() []string {
	return slices.SortedFunc(maps.Keys(s), func(a, b string) int {
		return strings.Compare(cmp.Or(groupOrder[a], a), cmp.Or(groupOrder[b], b))
	})
}

// Names returns the counters of a group in Hadoop's order.
func (s Set) Names(group string) []string {
	return slices.SortedFunc(maps.Keys(s[group]), func(a, b string) int {
		byRank := slices.Index(builtIn, Name{group, a}) - slices.Index(builtIn, Name{group, b})
		return cmp.Or(byRank, strings.Compare(a, b))
	})
}

// String returns the block that ends a Hadoop job's log, with no final newline.
func (s Set) String() string {
	var block strings.Builder
	count := 0
	for _, group := range s.Groups() {
		fmt.Fprintf(&block, "\n\t%s", group)
		for _, name := range s.Names(group) {
			fmt.Fprintf(&block, "\n\t\t%s=%d", name, s[group][name])
			count++
		}
	}
	return fmt.Sprintf("Counters: %d%s", count, &block)
}
