package main

import (
	"fmt"
	"math"
	"time"
)

// goal says how a result stands against a target, or nothing if what it needs
// was not run. It is also given the earlier results, by name.
type goal func(r result, earlier map[string]result) string

func verdict(met bool, format string, args ...any) string {
	if met {
		return "met: " + fmt.Sprintf(format, args...)
	}
	return "**missed**: " + fmt.Sprintf(format, args...)
}

// least returns the lowest figure among the peers, provided that all of them ran.
func (r result) least(peers []program, figure func(usage) int64) (lowest int64, ok bool) {
	lowest = math.MaxInt64
	for _, peer := range peers {
		used, ran := r.usage[peer]
		if !ran {
			return 0, false
		}
		lowest = min(lowest, figure(used))
	}
	return lowest, true
}

func (r result) speedUp(over time.Duration) float64 {
	return over.Seconds() / r.usage[kubereduce].Time.Seconds()
}

// faster asks for a multiple of the speed of the fastest of the peers.
func faster(times float64, peers ...program) goal {
	return func(r result, _ map[string]result) string {
		best, ok := r.least(peers, func(u usage) int64 { return int64(u.Time) })
		if !ok {
			return ""
		}
		ratio := r.speedUp(time.Duration(best))
		return verdict(ratio >= times, "%.2fx against %vx", ratio, times)
	}
}

// leaner asks for less memory, over all processes, than each of the peers.
func leaner(peers ...program) goal {
	return func(r result, _ map[string]result) string {
		best, ok := r.least(peers, func(u usage) int64 { return u.Tree })
		if !ok {
			return ""
		}
		ours := r.usage[kubereduce].Tree
		return verdict(ours < best, "%d MiB against %d", ours>>20, best>>20)
	}
}
