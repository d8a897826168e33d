package protocol

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"

	"github.com/kubereduce/kubereduce/internal/input"
	"github.com/kubereduce/kubereduce/internal/ship"
	"github.com/kubereduce/kubereduce/internal/shuffle"
	"github.com/kubereduce/kubereduce/internal/store"
)

// StreamingJob is the name of the job that runs Hadoop Streaming scripts.
const StreamingJob = "streaming"

// Plan is what was decided before any task ran. It never changes.
type Plan struct {
	Version int `json:"version"`
	// ID is that of the run that made the plan. A run that resumes it has another.
	ID string `json:"id"`
	// Settings is a digest of the job, its options and its image. Fingerprint also covers shipped files and inputs.
	Settings    string `json:"settings"`
	Fingerprint string `json:"fingerprint"`
	// Key seals secret options on their way to the tasks.
	Key  []byte `json:"key"`
	Work Work   `json:"work"`

	// InputList is the inputs as Hadoop shows them to scripts.
	InputList  string `json:"inputList"`
	InputFiles int    `json:"inputFiles"`
	InputBytes int64  `json:"inputBytes"`
	Splits     int    `json:"splits"`
	Maps       int    `json:"maps"`
	Reducers   int    `json:"reducers"`
	Sorted     bool   `json:"sorted"`

	Files []ship.File `json:"files,omitempty"`
	// Program is the user's own task binary, if any.
	Program *ship.File `json:"program,omitempty"`
	// SplitsSize is the size of the splits object.
	SplitsSize int64 `json:"splitsSize"`
}

// Choice is the map outputs that all reducers read, in task order.
type Choice struct {
	Maps []ChosenMap `json:"maps"`
	// Cuts are the keys at which reducers of a sorted job begin.
	Cuts [][]byte `json:"cuts,omitempty"`
}

// ChosenMap is the attempt that counts for a map task.
type ChosenMap struct {
	Attempt string `json:"attempt"`
	shuffle.Output
}

const offsetSize = 8

// EncodeSplits lays out the splits of all map tasks so that each can read its
// own alone: first a table of offsets, then a JSON array for each task.
func EncodeSplits(tasks [][]input.Split) ([]byte, error) {
	data := make([]byte, offsetSize*(len(tasks)+1))
	for task, splits := range tasks {
		binary.LittleEndian.PutUint64(data[offsetSize*task:], uint64(len(data)))
		encoded, err := json.Marshal(splits)
		if err != nil {
			return nil, err
		}
		data = append(data, encoded...)
	}
	binary.LittleEndian.PutUint64(data[offsetSize*len(tasks):], uint64(len(data)))
	return data, nil
}

// ReadSplits returns the splits of one map task.
func (p *Plan) ReadSplits(ctx context.Context, s store.Store, task int) ([]input.Split, error) {
	object := store.Object{Location: p.Work.Splits(), Size: p.SplitsSize}
	offsets, err := store.ReadAll(ctx, s, object, int64(offsetSize*task), 2*offsetSize)
	if err != nil {
		return nil, err
	}
	start, end := binary.LittleEndian.Uint64(offsets), binary.LittleEndian.Uint64(offsets[offsetSize:])
	if start > end || end > uint64(p.SplitsSize) {
		return nil, fmt.Errorf("%s %w", object.Location, ErrDamaged)
	}
	data, err := store.ReadAll(ctx, s, object, int64(start), int64(end-start))
	if err != nil {
		return nil, err
	}
	var splits []input.Split
	return splits, decode(object.Location, data, &splits)
}
