package task

import (
	"github.com/kubereduce/kubereduce/internal/counters"
	"github.com/kubereduce/kubereduce/internal/shuffle"
)

func (a *attempt) runReduce(program *Program) error {
	work := a.Plan.Work
	choice, err := a.memos.choice.get(a.Context, a.store, work.Choice(a.Assignment.Choice), a.Assignment.Choice)
	if err != nil {
		return err
	}
	maps := make([]shuffle.MapOutput, len(choice.Maps))
	for task, chosen := range choice.Maps {
		maps[task] = shuffle.MapOutput{Task: task, Location: work.MapOutput(chosen.Attempt), Output: chosen.Output}
	}
	share := shuffle.Share{Partition: a.ID.Number}
	if a.Plan.Sorted {
		share = shuffle.RangeShare(choice.Cuts, a.ID.Number)
	}

	merge, err := shuffle.NewMerge(a.Context, maps, shuffle.MergeOptions{
		Store: a.store, Share: share, Memory: a.Assignment.Memory, Scratch: a.Scratch, Group: program.Group, Fail: a.Fail,
		Records: a.Counter(counters.ReduceInputRecords),
		Groups:  a.Counter(counters.ReduceInputGroups),
		Spilled: a.Counter(counters.SpilledRecords),
	})
	if err != nil {
		return err
	}
	defer merge.Close()
	a.progress.Store(&progress{merge.Size(), merge.Progress})
	*a.Counter(counters.ShuffledMaps) += int64(len(maps))
	*a.Counter(counters.MergedMapOutputs) += int64(len(maps))
	*a.Counter(counters.ReduceShuffleBytes) += merge.Size()
	a.countBytes(work.Location, "read", merge.Size())

	records, err := merge.Records(a.Context)
	if err != nil {
		return err
	}
	return a.writePart(program.PartPrefix, a.ID.Number, counters.ReduceOutputRecords, func(out *Part) error {
		if err := program.Reduce(records, out); err != nil {
			return err
		}
		records.Drain()
		return a.Context.Err()
	})
}
