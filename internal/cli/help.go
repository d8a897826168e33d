package cli

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/agnivade/levenshtein"
)

func printOverview(w io.Writer, all []command) {
	fmt.Fprint(w, "kubereduce: MapReduce that needs only Kubernetes Jobs and a bucket, or just this machine.\n\nCommands:\n")
	for _, c := range all {
		fmt.Fprintf(w, "  %-9s %s\n", c.name, c.summary)
	}
	fmt.Fprint(w, `
For example:
  coordinator run wordcount books counts
  coordinator fs -cat 'counts/part-*'

Each command explains itself with -help.
`)
}

func printHelp(w io.Writer, c command) {
	fmt.Fprint(w, "Usage: ", c.help)
	if c.flags == nil {
		return
	}
	fmt.Fprint(w, "\nOptions:\n")
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, o := range optionsOf(c.flags) {
		if len(o.names) > 0 && o.Tag.Get("desc") != "" {
			fmt.Fprintf(table, "  -%s %s\t%s\n", o.names[0], o.Tag.Get("arg"), o.Tag.Get("desc"))
		}
	}
	_ = table.Flush() // there is nowhere else to say so
}

// suggest offers the known word that is closest to a mistyped one, or else the fallback.
func suggest(word string, known []string, fallback string) string {
	advice, best := fallback, max(2, len(word)/3)+1
	for _, candidate := range known {
		if distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate)); distance < best {
			advice, best = "did you mean "+candidate+"?", distance
		}
	}
	return advice
}
