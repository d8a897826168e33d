package coordinator

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/kubereduce/kubereduce/internal/input"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/ship"
	"github.com/kubereduce/kubereduce/internal/store"
)

// draft is a plan that is not stored yet.
type draft struct {
	protocol.Plan
	inputs []store.Object
	tasks  [][]input.Split
	// shipped ends with the program, if there is one.
	shipped []ship.File
}

// draft plans the job. It returns nil if a predecessor has planned this very run.
func (r *run) draft(ctx context.Context) (*draft, error) {
	if r.job.Replaceable && !r.job.DryRun {
		if _, err := r.storedPlan(ctx, r.job.Run); !protocol.IsAbsent(err) {
			return nil, err
		}
	}
	d := &draft{Plan: protocol.Plan{
		Version: protocol.Version, ID: r.job.Run, Key: make([]byte, 32), Work: protocol.Work{Location: r.output.PlanDir(r.job.Run)},
		InputList: inputList(r.job), Reducers: r.job.Reducers, Sorted: r.job.Sorted,
	}}
	rand.Read(d.Key)
	if !r.job.Work.IsZero() {
		d.Work.Location = r.job.Work.Join(r.job.Run)
	}
	if err := r.planInput(ctx, d); err != nil {
		return nil, err
	}
	if err := r.planShipping(ctx, d); err != nil {
		return nil, err
	}
	return d, nil
}

func (d *draft) summary() string {
	return fmt.Sprintf("Plan: %s of %s in %s, %s and %s",
		english.Plural(d.InputFiles, "file", ""), humanize.IBytes(uint64(d.InputBytes)), english.Plural(d.Splits, "split", ""),
		english.Plural(d.Maps, "map task", ""), english.Plural(d.Reducers, "reduce task", ""))
}

func (r *run) planInput(ctx context.Context, d *draft) (err error) {
	search := input.Search{Inputs: r.job.Inputs, Base: r.job.Base, IsOurs: r.ourFolders()}
	if d.inputs, err = r.options.Format.Files(ctx, r.Store, search); err != nil {
		return err
	}
	splits, err := r.options.Format.Splits(ctx, r.Store, d.inputs, r.job.Memory)
	if err != nil {
		return err
	}
	d.tasks = pack(splits, r.job.Parallelism)
	d.InputFiles, d.Splits, d.Maps = len(d.inputs), len(splits), len(d.tasks)
	for _, file := range d.inputs {
		d.InputBytes += file.Size
	}
	return nil
}

// ourFolders tells whether a location is in the output, or in a run's folder
// under -work or -logs. Those two may hold the user's files as well.
func (r *run) ourFolders() func(store.Location) bool {
	output, homes := r.job.Output.Real(), []store.Location{r.job.Work.Real(), r.job.Logs.Real()}
	return func(location store.Location) bool {
		location = location.Real()
		return output.Contains(location) || slices.ContainsFunc(homes, func(home store.Location) bool {
			name, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(location.Key, home.Key), "/"), "/")
			return home.Contains(location) && protocol.IsRunID(name)
		})
	}
}

func (r *run) planShipping(ctx context.Context, d *draft) (err error) {
	if d.shipped, err = ship.Describe(ctx, r.Store, r.job.Files); err != nil || r.job.Program == nil {
		return err
	}
	program, err := ship.DescribeProgram(ctx, r.Store, *r.job.Program)
	d.shipped = append(d.shipped, program)
	return err
}

func inputList(job Job) string {
	const limit = 32 << 10 // a shell's glob can make more than a variable holds
	var uris []string
	size := 0
	for _, text := range job.Inputs {
		if location, err := store.Parse(text, job.Base); err == nil && size < limit {
			uris = append(uris, location.URI())
			size += len(location.URI())
		}
	}
	return strings.Join(uris, ",")
}

// storePlan writes the plan last, so that one which exists is complete.
func (r *run) storePlan(ctx context.Context, d *draft) error {
	plan := d.Plan
	plan.Settings, plan.Fingerprint = r.settingsDigest(plan.Key), r.fingerprint(d, plan.Key)
	if !r.job.Work.IsZero() {
		if _, err := protocol.Put(ctx, r.Store, r.output.WorkPointer(plan.ID), plan.Work); err != nil {
			return err
		}
	}
	if err := ship.Upload(ctx, r.Store, d.shipped, plan.Work.Files()); err != nil {
		return err
	}
	if plan.Files = d.shipped; r.job.Program != nil {
		last := len(d.shipped) - 1
		plan.Files, plan.Program = d.shipped[:last], &d.shipped[last]
	}
	splits, err := protocol.EncodeSplits(d.tasks)
	if err != nil {
		return err
	}
	plan.SplitsSize = int64(len(splits))
	if err := r.Store.Put(ctx, plan.Work.Splits(), splits); err != nil {
		return err
	}
	if err := r.owner.put(ctx, plan.ID, message{r.output.Plan(plan.ID), plan}); err != nil {
		return err
	}
	r.plan = &plan
	return nil
}
