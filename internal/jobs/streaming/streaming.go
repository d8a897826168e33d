// Package streaming runs Hadoop Streaming scripts as a job on the engine, with
// the same bytes out. It emits an encoded sort key, so that the engine's byte
// order is the order that the job's comparator asks for.
package streaming

import (
	"github.com/kubereduce/kubereduce/internal/counters"
	"github.com/kubereduce/kubereduce/internal/input"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/shuffle"
	"github.com/kubereduce/kubereduce/internal/task"
)

// Job takes its commands and all its settings from the job's options.
var Job = task.Define(protocol.StreamingJob, func(t *task.Task) (*task.Program, error) {
	s, err := settingsOf(t.Conf)
	if err != nil {
		return nil, err
	}
	j := &job{settings: s, task: t, launcher: newLauncher(t, s)}
	program := &task.Program{Map: j.mapSplit, MapOnly: j.mapOnly, Reduce: j.reduce, Group: s.order.group(), PartPrefix: "part-"}
	if t.Plan.Sorted && t.Plan.Reducers > 1 {
		if program.Cut, err = cutOf(s.order, s.partitioner); err != nil {
			return nil, err
		}
	}
	// A reducer that cannot start should not have to wait for the maps to say so.
	if t.ID.Phase == protocol.Map && t.Plan.Reducers > 0 && s.reducer != nil {
		if _, _, err := j.launcher.find("reducer", s.reducer, j.launcher.environment(nil)); err != nil {
			return nil, err
		}
	}
	switch {
	case s.aggregate:
		newAggregator(j).install(program)
	case s.combiner != nil:
		program.Combine = j.combine
	}
	return program, nil
})

type job struct {
	*settings
	task     *task.Task
	launcher *launcher
	// aggregator rewrites map output if the reducer is aggregate.
	aggregator *aggregator
}

// emitFunc takes a record, and is done with it when it returns.
type emitFunc func(key, value []byte)

func (j *job) mapSplit(in *input.Reader, out *shuffle.Writer) error {
	records, size := j.task.Counter(counters.MapOutputRecords), j.task.Counter(counters.MapOutputBytes)
	partitions, sortKeys := j.task.Partitions(), j.order.encoder()
	return j.runMapper(in, func(key, value []byte) {
		*records++
		*size += int64(len(key) + len(value))
		partition := 0
		if partitions > 1 {
			partition = j.partitioner.partition(key, partitions)
		}
		if j.aggregator != nil {
			j.aggregator.add(out, partition, key, sortKeys.encode(key), value)
		} else {
			out.Add(partition, sortKeys.encode(key), value)
		}
	})
}

func (j *job) mapOnly(in *input.Reader, out *task.Part) error {
	return j.runMapper(in, j.writerTo(out, j.mapOutput))
}

func (j *job) runMapper(in *input.Reader, emit emitFunc) error {
	if j.mapper == nil {
		j.eachInputPair(in, emit)
		return nil
	}
	split := in.Split()
	return j.launcher.run(script{
		role: "mapper", command: j.mapper, split: &split, output: j.mapOutput, emit: emit,
		feed: func(stdin *feeder) { j.feedInput(in, stdin) },
	})
}

func (j *job) combine(in *shuffle.Records, emit func(key, value []byte)) error {
	sortKeys := j.order.encoder()
	return j.launcher.run(script{
		role: "combiner", command: j.combiner, output: j.combineOutput,
		feed: func(stdin *feeder) { j.feedRecords(in, in.Next(), stdin) },
		emit: func(key, value []byte) { emit(sortKeys.encode(key), value) },
	})
}

func (j *job) reduce(in *shuffle.Records, out *task.Part) error {
	if j.reducer == nil {
		write := j.writerTo(out, j.mapOutput)
		for in.Next() {
			write(j.order.original(in.Key), in.Value)
		}
		return nil
	}
	// Hadoop runs a reducer that has no records, and throws away what it prints and counts.
	hasRecords := in.Next()
	return j.launcher.run(script{
		role: "reducer", command: j.reducer, output: j.reduceOutput, emit: j.writerTo(out, j.reduceOutput), discard: !hasRecords,
		feed: func(stdin *feeder) { j.feedRecords(in, hasRecords, stdin) },
	})
}

func (j *job) writerTo(out *task.Part, format lineFormat) emitFunc {
	if format.keyOnly {
		return func(key, _ []byte) { out.Line(key) }
	}
	return out.Write
}
