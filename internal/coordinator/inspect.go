package coordinator

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/store"
)

// contents is what an output folder holds.
type contents struct {
	// results are the files that a job would have written, _SUCCESS among them.
	results []store.Object
	// foreign is everything else but our logs and unfinished runs.
	foreign    []store.Object
	complete   bool
	unfinished bool
}

func (r *run) inspect(ctx context.Context) (c contents, err error) {
	entries, err := r.Store.List(ctx, r.job.Output, "")
	if err != nil {
		return c, err
	}
	for _, entry := range entries {
		switch name := entry.Location.Name(); {
		case entry.IsDir && (name == protocol.LogsName || name == protocol.TemporaryName):
			inside, err := r.Store.List(ctx, entry.Location, "")
			if err != nil {
				return c, err
			}
			c.unfinished = c.unfinished || name == protocol.TemporaryName && len(inside) > 0
			c.foreign = append(c.foreign, slices.DeleteFunc(inside, r.isOurFolder)...)
		case isResult(entry):
			c.results = append(c.results, entry)
			c.complete = c.complete || name == protocol.SuccessName
		// The Finder drops one into any folder that is looked at. It is left where it is.
		case name != ".DS_Store":
			c.foreign = append(c.foreign, entry)
		}
	}
	return c, nil
}

func (r *run) isOurFolder(entry store.Object) bool {
	return entry.Location.Name() == ".DS_Store" || entry.IsDir &&
		(protocol.IsRunID(entry.Location.Name()) || entry.Location == r.output.Owners() || entry.Location == r.output.Publications())
}

// isResult includes the checksums that Hadoop keeps beside local files, which would go stale.
func isResult(entry store.Object) bool {
	name := entry.Location.Name()
	if inner, ok := strings.CutSuffix(name, ".crc"); ok && strings.HasPrefix(inner, ".") {
		name = inner[1:]
	}
	return !entry.IsDir && (name == protocol.SuccessName || protocol.IsPartName(name))
}

// checkHomes keeps apart the folders of a run, each of which is deleted in its own time.
func (r *run) checkHomes() error {
	taken := map[string]store.Location{"the output": r.job.Output.Real()}
	for flag, home := range map[string]store.Location{"-work": r.job.Work, "-logs": r.job.Logs} {
		if home.IsZero() {
			continue
		}
		folder := home.Join(r.job.Run).Real()
		for name, other := range taken {
			if folder.Contains(other) || other.Contains(folder) {
				return failure.Usage.Errorf("%s and %s would share %s; give each a folder of its own", min(flag, name), max(flag, name), folder)
			}
		}
		taken[flag] = folder
	}
	return nil
}

// checkOutputEarly refuses an output before anything is written to it. One with
// an unfinished run can only be judged by its owner.
func (r *run) checkOutputEarly(ctx context.Context) error {
	if r.job.Output.IsRoot() {
		if r.job.Overwrite {
			return failure.Usage.Errorf("-overwrite is refused for %s, which is a root; name a folder in it", r.job.Output)
		}
	} else if _, err := r.Store.Stat(ctx, r.job.Output); err == nil {
		return failure.Usage.Errorf("output %s is a file; name a folder that does not exist yet", r.job.Output)
	} else if !errors.Is(err, store.ErrNotFound) {
		return err
	}
	c, err := r.inspect(ctx)
	if err != nil {
		return err
	}
	if c.unfinished && !c.complete {
		c.results = nil
	}
	return r.judge(c)
}

// judge refuses an output unless its files may be replaced. The parts of an
// incomplete one may if a dead run had set out to publish them.
func (r *run) judge(c contents) error {
	if len(c.foreign) > 0 {
		remedy := "choose another output"
		if r.job.Overwrite {
			remedy = "-overwrite replaces only a job's parts, so " + remedy
		}
		return failure.Usage.Errorf("output %s already exists and holds %s, which no job wrote; %s, or move that away", r.job.Output, c.foreign[0].Location, remedy)
	}
	abandoned := map[store.Location]bool{}
	for _, p := range r.publications {
		for _, part := range p.Parts {
			abandoned[part] = true
		}
	}
	if !r.job.Overwrite && slices.ContainsFunc(c.results, func(file store.Object) bool { return !abandoned[file.Location] }) {
		return failure.Usage.Errorf("output %s already exists; replace it with -overwrite, or choose another", r.job.Output)
	}
	return nil
}

// checkInputsSurvive refuses to replace a file that is an input under another name.
func (r *run) checkInputsSurvive(inputs, old []store.Object) error {
	sizes := map[int64]bool{}
	for _, file := range old {
		sizes[file.Size] = true
	}
	output := r.job.Output.Real()
	for _, file := range inputs {
		if sizes[file.Size] && output.Contains(file.Location.Real()) {
			return failure.Usage.Errorf("input %s is a link into the output, and would be replaced; choose another output", file.Location)
		}
	}
	return nil
}
