package main

import (
	"fmt"
	"slices"
)

// theInput is the reference for a job that only moves lines.
const theInput = `ln -s "$PWD/{in}" {out}/part`

const smallBudget = " -memory 128Mi"

var scale = slices.Concat(
	onceAndTenfold(workload{
		name: "sort", input: records.scaled(0.5), order: byteOrder,
		commands: commands{kubereduce: sortLines}, reference: theInput,
	}),
	onceAndTenfold(countWords("wordcount", words, wordCount)),
	[]workload{
		{
			name: "memory/one-key", input: oneKey, onDisk: true, order: sameOrder, goals: []goal{withinBudget},
			commands: commands{kubereduce: streaming + " -mapper cat -reducer cat" + smallBudget}, reference: theInput,
		},
		{
			name: "memory/distinct-keys-sort", input: distinctKeys, onDisk: true, order: byteOrder, goals: []goal{withinBudget},
			commands: commands{kubereduce: sortLines + smallBudget}, reference: theInput,
		},
		{
			name: "memory/distinct-keys-fold", input: distinctKeys, onDisk: true, goals: []goal{withinBudget},
			commands: commands{kubereduce: wordCount + smallBudget}, reference: `awk '{ print $0 "\t1" }' {in} >{out}/part`,
		},
	},
)

func onceAndTenfold(w workload) []workload {
	w.onDisk = true
	once, tenfold := w, w
	once.name, tenfold.name = "scale/"+w.name+"/1x", "scale/"+w.name+"/10x"
	tenfold.input, tenfold.goals = w.input.scaled(10), []goal{flat(once.name)}
	return []workload{once, tenfold}
}

// flat asks for 12 times the time of an earlier workload at most, and a quarter more memory.
func flat(base string) goal {
	return func(r result, earlier map[string]result) string {
		once, ran := earlier[base].usage[kubereduce]
		if !ran {
			return ""
		}
		tenfold := r.usage[kubereduce]
		longer, larger := float64(tenfold.Time)/float64(once.Time), float64(tenfold.Largest)/float64(once.Largest)
		return fmt.Sprint(verdict(longer <= 12, "%.1fx the time against 12x", longer), "; ",
			verdict(larger <= 1.25, "%.2fx the memory against 1.25x", larger))
	}
}

// withinBudget lets no task pass smallBudget by more than a quarter. The largest process bounds them all.
func withinBudget(r result, _ map[string]result) string {
	const limit = 128 << 20 * 5 / 4
	peak := r.usage[kubereduce].Largest
	return verdict(peak <= limit, "%d MiB against %d", peak>>20, limit>>20)
}
