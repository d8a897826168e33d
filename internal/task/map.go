package task

import (
	"cmp"

	"github.com/kubereduce/kubereduce/internal/counters"
	"github.com/kubereduce/kubereduce/internal/input"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/shuffle"
)

// Small runs must not be so many that reducers need an extra merge pass.
const (
	smallRunsInAll = 192
	smallRunsInput = 6 << 30
)

func (a *attempt) runMap(program *Program) error {
	splits, err := a.Plan.ReadSplits(a.Context, a.store, a.ID.Number)
	if err != nil {
		return err
	}
	in := input.NewReader(a.Context, a.store, a.Options.Format, splits, a.Assignment.Memory, a.Counter(counters.MapInputRecords))
	defer in.Close()
	var total int64
	for _, split := range splits {
		total += split.Length
	}
	a.progress.Store(&progress{total, in.Progress})

	if a.Plan.Reducers > 0 {
		return a.mapToShuffle(program, in)
	}
	return a.eachSplit(in, func() error {
		return a.writePart(program.PartPrefix, in.Split().Number, counters.MapOutputRecords, func(out *Part) error {
			return program.MapOnly(in, out)
		})
	})
}

func (a *attempt) eachSplit(in *input.Reader, mapSplit func() error) error {
	for in.NextSplit() {
		split := in.Split()
		a.reading.Store(&split)
		a.Touch()
		if err := mapSplit(); err != nil {
			// A mapper that met the end of a broken input has only seen a symptom.
			return cmp.Or(in.Err(), err)
		}
		*a.Counter(counters.BytesRead) += split.Length
		a.countBytes(split.File.Location, "read", split.Length)
	}
	return in.Err()
}

func (a *attempt) mapToShuffle(program *Program, in *input.Reader) error {
	memory := a.Assignment.Memory
	location := protocol.Work{Location: a.Assignment.Work}.MapOutput(a.id)
	object, err := a.store.Create(a.Context, location, memory/8)
	if err != nil {
		return err
	}
	defer object.Abort()

	options := shuffle.WriterOptions{
		Memory: memory, Buffer: memory/2 - program.MapMemory, Partitions: a.Partitions(),
		Compress: !location.IsLocal(), Crowded: a.Assignment.Crowded, Combine: program.Combine, Fail: a.Fail,
		CombineInput:  a.Counter(counters.CombineInputRecords),
		CombineOutput: a.Counter(counters.CombineOutputRecords),
		Spilled:       a.Counter(counters.SpilledRecords),
	}
	// In a bucket, every run costs each reducer a request.
	if location.IsLocal() && a.Plan.InputBytes < smallRunsInput {
		options.SmallRuns = smallRunsInAll / a.Plan.Maps
	}
	if a.Plan.Sorted && a.Plan.Reducers > 1 {
		options.Sampler = shuffle.NewSampler(a.ID.Number, a.Plan.Maps, a.Plan.Reducers, program.Cut)
		a.result.Samples = &options.Sampler.Samples
	}
	out := shuffle.NewWriter(object, options)
	defer out.Close()

	if err := a.eachSplit(in, func() error { return program.Map(in, out) }); err != nil {
		return err
	}
	if program.EndMap != nil {
		program.EndMap()
	}
	output, err := out.Finish()
	if err != nil {
		return err
	}
	a.result.Output = &output
	*a.Counter(counters.MapMaterializedBytes) += output.Size
	a.countBytes(location, "written", output.Size)
	return object.Commit()
}
