// Package require tests a run's final counters against a user's expression.
package require

import (
	"fmt"
	"log/slog"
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
	// fixed are the counters whose names are known before the run.
	fixed []counters.Name
	log   *slog.Logger

	totals counters.Set
	// read describes the counters that the expression has asked for.
	read []string
}

// Compile checks an expression's syntax and types. jobCounters are the job's own, by group, if they are known.
func Compile(text string, jobCounters map[string][]string, log *slog.Logger) (*Rule, error) {
	r := &Rule{text: text, fixed: slices.Clone(counters.Framework()), log: log}
	for group, names := range jobCounters {
		for _, name := range names {
			r.fixed = append(r.fixed, counters.Name{Group: group, Counter: name})
		}
	}
	var err error
	r.program, err = expr.Compile(text, expr.Env(struct{}{}), expr.AsBool(),
		expr.Function("counter", r.counter, new(func(string) int), new(func(string, string) int)))
	if err != nil {
		return nil, failure.Usage.Errorf(`-require must be a comparison of counter("NAME") or counter("GROUP", "NAME"): %w`, err)
	}
	return r, nil
}

// Check fails unless the expression is true. Either way it tells of the values that it saw.
func (r *Rule) Check(totals counters.Set) error {
	r.totals, r.read = totals, nil
	result, err := expr.Run(r.program, struct{}{})
	values := strings.Join(r.read, ", ")
	switch {
	case err != nil:
		return failure.Permanent.Errorf("-require could not be worked out, so nothing was published: %w", err)
	case result != true:
		return failure.Permanent.Errorf("-require is false, so nothing was published: %s, with %s", r.text, values)
	}
	r.log.Info(fmt.Sprintf("-require holds: %s, with %s", r.text, values))
	return nil
}

// counter is zero for one that does not exist, since a job lists only those that it has touched.
func (r *Rule) counter(params ...any) (any, error) {
	var args, groups []string
	for _, param := range params {
		args = append(args, fmt.Sprint(param))
	}
	var value int64
	for _, group := range r.totals.Groups() {
		for name, n := range r.totals[group] {
			if refersTo(args, counters.Name{Group: group, Counter: name}) {
				value, groups = n, append(groups, group)
			}
		}
	}
	description := fmt.Sprintf("%s = %d", call(args...), value)
	switch {
	case len(groups) > 1:
		return nil, fmt.Errorf("%s is in the groups %q; name one", call(args...), groups)
	case slices.Contains(r.read, description):
		return int(value), nil
	case len(groups) == 0:
		if err := r.checkAbsent(args); err != nil {
			return nil, err
		}
	}
	r.read = append(r.read, description)
	return int(value), nil
}

func (r *Rule) checkAbsent(args []string) error {
	switch meant, found := r.meant(args); {
	case !found:
		r.log.Warn(fmt.Sprintf("-require: the run has no %s, so it counts as 0", call(args...)))
	case !refersTo(args, meant):
		return fmt.Errorf("the run has no %s; did you mean %s?", call(args...), call(meant.Group, meant.Counter))
	}
	return nil
}

func refersTo(args []string, name counters.Name) bool {
	same := func(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }
	return same(args[len(args)-1], name.Counter) && (len(args) == 1 || same(args[0], name.Group))
}

func call(args ...string) string {
	var quoted []string
	for _, arg := range args {
		quoted = append(quoted, strconv.Quote(strings.TrimSpace(arg)))
	}
	return "counter(" + strings.Join(quoted, ", ") + ")"
}
