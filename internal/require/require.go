// Package require tests a run's final counters against a user's expression.
package require

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/vm"

	"github.com/kubereduce/kubereduce/internal/counters"
	"github.com/kubereduce/kubereduce/internal/failure"
)

// Rule is a checked expression such as counter("Errors", "BAD") < 0.05 * counter("Map input records").
type Rule struct {
	text    string
	program *vm.Program

	totals counters.Set
	// read describes the counters that the expression has asked for.
	read []string
}

// Compile checks an expression's syntax and types.
func Compile(text string) (*Rule, error) {
	r := &Rule{text: text}
	var err error
	r.program, err = expr.Compile(text, expr.Env(struct{}{}), expr.AsBool(),
		expr.Function("counter", r.counter, new(func(string) int), new(func(string, string) int)))
	if err != nil {
		return nil, failure.Usage.Errorf(`-require must be a comparison of counter("NAME") or counter("GROUP", "NAME"): %w`, err)
	}
	return r, nil
}

// Check fails unless the expression is true. Either way it describes the values that it saw.
func (r *Rule) Check(totals counters.Set) (values string, err error) {
	r.totals, r.read = totals, nil
	result, err := expr.Run(r.program, struct{}{})
	values = strings.Join(r.read, ", ")
	switch {
	case err != nil:
		return values, failure.Permanent.Errorf("-require could not be worked out, so nothing was published: %w", err)
	case result != true:
		return values, failure.Permanent.Errorf("-require is false, so nothing was published: %s, with %s", r.text, values)
	}
	return values, nil
}

// counter is zero for one that does not exist, since a job lists only those that it has touched.
func (r *Rule) counter(args ...any) (any, error) {
	var quoted, groups []string
	for _, arg := range args {
		quoted = append(quoted, strconv.Quote(fmt.Sprint(arg)))
	}
	var value int64
	for _, group := range r.totals.Groups() {
		if len(args) == 2 && strings.TrimSpace(group) != strings.TrimSpace(fmt.Sprint(args[0])) {
			continue
		}
		for name, n := range r.totals[group] {
			if strings.TrimSpace(name) == strings.TrimSpace(fmt.Sprint(args[len(args)-1])) {
				value, groups = n, append(groups, group)
			}
		}
	}
	call := "counter(" + strings.Join(quoted, ", ") + ")"
	if len(groups) > 1 {
		return nil, fmt.Errorf("%s is in the groups %q; name one", call, groups)
	}
	description := fmt.Sprintf("%s = %d", call, value)
	if len(groups) == 0 {
		description += " (the run has no such counter)"
	}
	if !slices.Contains(r.read, description) {
		r.read = append(r.read, description)
	}
	return int(value), nil
}
