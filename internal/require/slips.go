package require

import (
	"regexp"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/kubereduce/kubereduce/internal/counters"
)

// punctuation leaves signs alone, since -1 and 1, or <5 and >5, are different counters.
var punctuation = regexp.MustCompile(`[\s_.,:/]|\b-`)

func plain(name string) string { return strings.ToLower(punctuation.ReplaceAllString(name, "")) }

// meant returns the counter that args are plainly a slip for. Only a fixed name
// may differ in its letters, since a script's ERROR_1 is no slip for its ERROR_2.
func (r *Rule) meant(args []string) (closest counters.Name, found bool) {
	const maxTypos = 2
	asked, best := plain(strings.Join(args, " ")), maxTypos+1
	consider := func(name counters.Name, allowed int) {
		typos := levenshtein.ComputeDistance(asked, plain(name.Group+" "+name.Counter))
		if len(args) == 1 {
			typos = min(typos, levenshtein.ComputeDistance(asked, plain(name.Counter)))
		}
		if typos <= allowed && typos < best {
			closest, best, found = name, typos, true
		}
	}
	for _, name := range r.fixed {
		consider(name, maxTypos)
	}
	for _, group := range r.totals.Groups() {
		for _, name := range r.totals.Names(group) {
			consider(counters.Name{Group: group, Counter: name}, 0)
		}
	}
	return closest, found
}
