package mr

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/kubereduce/kubereduce/internal/counters"
	"github.com/kubereduce/kubereduce/internal/input"
	"github.com/kubereduce/kubereduce/internal/shuffle"
	"github.com/kubereduce/kubereduce/internal/task"
)

// maxTableValue is the largest value that is worth folding in a hash table.
const maxTableValue = 256

// program turns a Job's typed functions into the engine's, which work on bytes.
type program[V any] struct {
	Job[V]
	task *task.Task
	user *Task
	flat bool

	partitions int
	shuffle    *shuffle.Writer
	table      *shuffle.Table[V]
	tableSize  int64
	emitter    Emitter[V]

	// value holds what is being encoded, so that no value escapes to the heap.
	value          V
	encoded        []byte
	records, bytes *int64
}

func newProgram[V any](t *task.Task, job Job[V]) (*task.Program, error) {
	switch {
	case job.Map == nil:
		return nil, errors.New("the job has no Map function")
	case job.Fold != nil && job.Combine != nil:
		return nil, errors.New("the job has both Fold and Combine; keep one")
	case job.Partition != nil && t.Plan.Sorted && t.Plan.Reducers > 1:
		return nil, errors.New("-sorted gives reducers key ranges, which could part keys that the job's Partition function keeps together; drop one of them")
	}
	size := reflect.TypeFor[V]().Size()
	if job.Codec == nil && size > 0 {
		codec, err := newLayoutCodec[V]()
		if err != nil && t.Plan.Reducers > 0 {
			return nil, err
		}
		job.Codec = codec
	}
	if err := checkCodec(job.Codec); err != nil && t.Plan.Reducers > 0 {
		return nil, err
	}
	if job.Group != nil {
		job.Group = checkedGroup(t, job.Group)
	}

	p := &program[V]{Job: job, task: t, user: &Task{t, map[[2]string]Counter{}}, flat: isFlat[V](), partitions: t.Partitions()}
	engine := &task.Program{Map: p.mapSplit, MapOnly: p.mapOnly, Reduce: p.reduce, Group: job.Group, Cut: job.Group, PartPrefix: "part-r-"}
	switch {
	case t.Plan.Reducers == 0:
		engine.PartPrefix = "part-m-"
	// A Partition function may look at values, so it must see them before they are folded.
	case job.Fold != nil && p.flat && size <= maxTableValue && job.Partition == nil:
		p.tableSize = t.Assignment.Memory * 3 / 8
		engine.MapMemory, engine.EndMap = p.tableSize, p.drainTable
	case job.Fold != nil || job.Combine != nil:
		engine.Combine = p.combine
	}
	return engine, nil
}

func checkedGroup(t *task.Task, group func(key []byte) int) func(key []byte) int {
	return func(key []byte) int {
		length := group(key)
		if length < 0 || length > len(key) {
			t.Fail(Permanent(fmt.Errorf("the job's Group function returned %d for key %.100q, which has %d bytes", length, key, len(key))))
			return len(key)
		}
		return length
	}
}

func (p *program[V]) mapSplit(in *input.Reader, out *shuffle.Writer) error {
	if p.shuffle == nil {
		p.startMap(out)
	}
	return p.Map(p.user, &Split{in}, &p.emitter)
}

func (p *program[V]) startMap(out *shuffle.Writer) {
	p.shuffle, p.emitter.emit = out, p.sort
	p.records, p.bytes = p.task.Counter(counters.MapOutputRecords), p.task.Counter(counters.MapOutputBytes)
	if p.tableSize > 0 {
		p.records, p.bytes = p.task.Counter(counters.CombineOutputRecords), new(int64)
		p.table = shuffle.NewTable(p.tableSize, p.Fold, p.sort)
		p.emitter.emit = p.table.Adder()
		p.task.Defer(p.table.Close)
	}
}

func (p *program[V]) drainTable() {
	if p.table == nil {
		return
	}
	p.table.Drain()
	records, keyBytes := p.table.Added()
	*p.task.Counter(counters.MapOutputRecords) += records
	*p.task.Counter(counters.MapOutputBytes) += keyBytes + records*int64(reflect.TypeFor[V]().Size())
	*p.task.Counter(counters.CombineInputRecords) += records
}

func (p *program[V]) sort(key []byte, value V) {
	partition := 0
	if p.partitions > 1 {
		partition = p.partitionOf(key, value)
	}
	if p.Codec != nil {
		p.encode(value)
	}
	*p.records++
	*p.bytes += int64(len(key) + len(p.encoded))
	p.shuffle.Add(partition, key, p.encoded)
}

func (p *program[V]) partitionOf(key []byte, value V) int {
	if p.Partition == nil {
		if p.Group != nil {
			key = key[:p.Group(key)]
		}
		return shuffle.HashPartition(key, p.partitions)
	}
	partition := p.Partition(key, value, p.partitions)
	if partition < 0 || partition >= p.partitions {
		p.task.Fail(Permanent(fmt.Errorf("the job's Partition function returned %d for key %.100q, and there are %d reducers", partition, key, p.partitions)))
		return 0
	}
	return partition
}

func (p *program[V]) encode(value V) {
	var err error
	p.value = value
	if p.encoded, err = p.Codec.Append(p.encoded[:0], &p.value); err != nil {
		p.task.Fail(Permanent(fmt.Errorf("encode a value: %w", err)))
	}
}

func (p *program[V]) mapOnly(in *input.Reader, out *task.Part) error {
	return p.Map(p.user, &Split{in}, &Emitter[V]{recordWriter[V](&Output{part: out})})
}

func (p *program[V]) combine(in *shuffle.Records, emit func(key, value []byte)) error {
	// A spill interrupts sort, which still needs its encoded value.
	defer func(waiting []byte) { p.encoded = waiting }(p.encoded)
	p.encoded = nil
	out := &Emitter[V]{func(key []byte, value V) {
		if p.Codec != nil {
			p.encode(value)
		}
		emit(key, p.encoded)
	}}
	if p.Combine != nil {
		return p.Combine(p.user, p.typed(in), out)
	}
	for key, value := range p.typed(in).All() {
		out.Emit(key, value)
	}
	return nil
}

func (p *program[V]) reduce(in *shuffle.Records, part *task.Part) error {
	out := &Output{part: part}
	if p.Reduce != nil {
		return p.Reduce(p.user, p.typed(in), out)
	}
	write := recordWriter[V](out)
	for key, value := range p.typed(in).All() {
		write(key, value)
	}
	return nil
}

func (p *program[V]) typed(in *shuffle.Records) *Records[V] {
	return &Records[V]{task: p.task, source: in, codec: p.Codec, fold: p.Fold, detach: p.Fold != nil && !p.flat}
}
