package shuffle

// Records is a sorted sequence of records, as a combiner or a reducer reads it.
type Records struct {
	// Key and Value are valid until the next call of Next, and must not be changed.
	Key, Value []byte
	// NewGroup is true for the first record of each group.
	NewGroup bool

	// advance sets Key and Value, and NewGroup as if each key were a group.
	source interface{ advance(*Records) bool }
	done   bool

	groupLength   func(key []byte) int
	group         []byte
	started       bool
	count, groups *int64
}

// Next moves to the next record. After an error it reports false, and the task fails.
func (r *Records) Next() bool {
	if r.done || !r.source.advance(r) {
		r.done = true
		return false
	}
	*r.count++
	if r.NewGroup && r.groupLength != nil {
		r.regroup()
	}
	if r.NewGroup {
		*r.groups++
	}
	return true
}

func (r *Records) regroup() {
	group := r.Key[:r.groupLength(r.Key)]
	if r.NewGroup = !r.started || string(group) != string(r.group); r.NewGroup {
		r.group, r.started = append(r.group[:0], group...), true
	}
}

// Drain reads what is left, so that it is counted and checked.
func (r *Records) Drain() {
	for r.Next() {
	}
}
