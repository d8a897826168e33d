package streaming

import (
	"bytes"
	"strings"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/shuffle"
	"github.com/kubereduce/kubereduce/internal/task"
	"github.com/kubereduce/kubereduce/mr/tuple"
)

// aggregator is -reducer aggregate. A record's key is its sort key as a tuple
// field, then the item if its function counts items, so that the shuffle finds
// the distinct ones in bounded memory. Its value is a partial result.
type aggregator struct {
	job   *job
	outer tuple.Key
	key   []byte
	state []byte
	// last is the function of the previous record, with its prefix as it was spelt.
	last       *function
	lastPrefix []byte
}

func newAggregator(j *job) *aggregator {
	j.aggregator = &aggregator{job: j}
	return j.aggregator
}

func (a *aggregator) install(program *task.Program) {
	program.Combine, program.Reduce, program.Group = a.combine, a.reduce, tuple.Prefix(1)
	program.Cut = program.Group
}

// functionOf returns the function that a key names, and the rest of the key.
func (a *aggregator) functionOf(key []byte) (*function, []byte, error) {
	prefix, name, ok := bytes.Cut(key, []byte{':'})
	if ok && a.last != nil && bytes.Equal(prefix, a.lastPrefix) {
		return a.last, name, nil
	}
	var known []string
	for _, f := range functions {
		if ok && bytes.EqualFold(prefix, []byte(f.name)) {
			a.last, a.lastPrefix = f, append(a.lastPrefix[:0], prefix...)
			return f, name, nil
		}
		known = append(known, f.name)
	}
	return nil, nil, failure.Permanent.Errorf("-reducer aggregate: the key %.100q does not start with a function and a colon; the functions are %s", key, strings.Join(known, ", "))
}

func (a *aggregator) add(out *shuffle.Writer, partition int, key, sortKey, value []byte) {
	f, _, err := a.functionOf(key)
	if err != nil {
		a.job.task.Fail(err)
		return
	}
	var item []byte
	if item, a.state, err = f.parse(a.state[:0], value); err != nil {
		a.job.task.Fail(failure.Permanent.Errorf("-reducer aggregate: the value %.100q of %.100q is not a number that %s takes", value, key, f.name))
		return
	}
	a.key = append(append(a.key[:0], a.outer.Reset().Bytes(sortKey).Encoded()...), item...)
	out.Add(partition, a.key, a.state)
}

// merged calls emit with each distinct key, its function and name, and its merged state.
func (a *aggregator) merged(in *shuffle.Records, emit func(key []byte, f *function, name, state []byte)) error {
	var key, state []byte
	for more := in.Next(); more; {
		key, state = append(key[:0], in.Key...), append(state[:0], in.Value...)
		f, name, err := a.functionOf(a.job.order.original(tuple.Read(key).Bytes()))
		if err != nil {
			return err
		}
		for more = in.Next(); more && bytes.Equal(in.Key, key); more = in.Next() {
			state = f.merge(state, in.Value)
		}
		emit(key, f, name, state)
	}
	return nil
}

func (a *aggregator) combine(in *shuffle.Records, emit func(key, value []byte)) error {
	return a.merged(in, func(key []byte, _ *function, _, state []byte) { emit(key, state) })
}

func (a *aggregator) reduce(in *shuffle.Records, out *task.Part) error {
	var (
		current      *function
		group, label []byte
		items        = totals{}
		text         []byte
	)
	finishItems := func() {
		if len(items) > 0 {
			text = current.summarize(text[:0], items)
			out.Write(label, text)
			clear(items)
		}
	}
	groupLength := tuple.Prefix(1)
	err := a.merged(in, func(key []byte, f *function, name, state []byte) {
		if key = key[:groupLength(key)]; !bytes.Equal(key, group) {
			finishItems()
			current, group, label = f, append(group[:0], key...), append(label[:0], name...)
		}
		if f.summarize != nil {
			items[long(state)]++
		} else {
			text = f.format(text[:0], state)
			out.Write(name, text)
		}
	})
	finishItems()
	return err
}
