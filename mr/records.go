package mr

import (
	"bytes"
	"fmt"
	"iter"

	"github.com/kubereduce/kubereduce/internal/shuffle"
	"github.com/kubereduce/kubereduce/internal/task"
)

// Records is the sorted input of Reduce or Combine. Range over it once, by
// groups or by records: a loop can go on after a break, but one that starts
// after the end fails the task. If reading fails, it ends early and the task fails.
type Records[V any] struct {
	task   *task.Task
	source *shuffle.Records
	codec  Codec[V] // nil if values are empty
	fold   func(earlier, later V) V
	// detach copies a value's bytes before decoding, since Fold may keep parts of it.
	detach bool

	key      []byte
	value    V
	newGroup bool
	// held is a record that was read to find a group's end, and not yet yielded.
	held bool
	// ahead is a record of source that was read to find the end of a fold.
	ahead bool
	group Group[V]
	ended bool
}

// All yields every record.
func (r *Records[V]) All() iter.Seq2[[]byte, V] {
	return func(yield func([]byte, V) bool) {
		for r.next() {
			if !yield(r.key, r.value) {
				return
			}
		}
		r.end(&r.ended, "its records")
	}
}

// Groups yields each group's first key, which is valid until the next group, and the group.
func (r *Records[V]) Groups() iter.Seq2[[]byte, *Group[V]] {
	return func(yield func([]byte, *Group[V]) bool) {
		for r.nextGroup() {
			if !yield(r.group.key, &r.group) {
				return
			}
		}
		r.end(&r.ended, "its records")
	}
}

// end notes that a loop has reached the end. If one had before, this one has missed everything.
func (r *Records[V]) end(ended *bool, what string) {
	if *ended {
		r.task.Fail(Permanent(fmt.Errorf("the job ranged over %s a second time, but they can be read only once; use one loop, or copy them to a slice", what)))
	}
	*ended = true
}

// Group is the records whose keys are equal or, if the job has a Group function, start alike.
type Group[V any] struct {
	records *Records[V]
	key     []byte
	begun   bool
	ended   bool
}

// Values yields the group's values, once. Those that are left unread are skipped.
func (g *Group[V]) Values() iter.Seq[V] {
	return func(yield func(V) bool) {
		for g.next() && yield(g.records.value) {
		}
	}
}

// All yields the group's values with their whole keys.
func (g *Group[V]) All() iter.Seq2[[]byte, V] {
	return func(yield func([]byte, V) bool) {
		for g.next() && yield(g.records.key, g.records.value) {
		}
	}
}

func (g *Group[V]) next() bool {
	r := g.records
	if r.next() {
		if !r.newGroup || !g.begun {
			g.begun = true
			return true
		}
		r.held = true
	}
	r.end(&g.ended, "a group's values")
	return false
}

func (r *Records[V]) nextGroup() bool {
	for r.group.records != nil && !r.group.ended && r.group.next() {
	}
	if !r.next() {
		return false
	}
	r.held = true
	r.group = Group[V]{records: r, key: append(r.group.key[:0], r.key...)}
	return true
}

func (r *Records[V]) next() bool {
	switch {
	case r.held:
		r.held = false
		return true
	case r.fold != nil:
		return r.nextFolded()
	case !r.source.Next():
		return false
	}
	r.key, r.newGroup = r.source.Key, r.source.NewGroup
	return r.codec == nil || r.decode()
}

func (r *Records[V]) nextFolded() bool {
	if !r.ahead && !r.source.Next() || !r.decode() {
		return false
	}
	r.key, r.newGroup = append(r.key[:0], r.source.Key...), r.source.NewGroup
	for {
		if r.ahead = r.source.Next(); !r.ahead || r.source.NewGroup || !bytes.Equal(r.source.Key, r.key) {
			return true
		}
		earlier := r.value
		if !r.decode() {
			return false
		}
		r.value = r.fold(earlier, r.value)
	}
}

func (r *Records[V]) decode() bool {
	if r.codec == nil {
		return true
	}
	data := r.source.Value
	if r.detach {
		data, r.value = bytes.Clone(data), *new(V)
	}
	if err := r.codec.Decode(data, &r.value); err != nil {
		r.task.Fail(Permanent(fmt.Errorf("decode a value: %w", err)))
		return false
	}
	return true
}
