package coordinator

import (
	"github.com/kubereduce/kubereduce/internal/compress"
	"github.com/kubereduce/kubereduce/internal/input"
	"github.com/kubereduce/kubereduce/internal/protocol"
)

// The weights of splits, in bytes of plain input.
const (
	taskWeight       = 1 << 30
	splitWeight      = 64 << 10
	compressedFactor = 5
	// An NLine split usually stands for much more work than its bytes.
	lineSplitsWaves = 4
)

// pack gives each map task a run of consecutive splits. Starting a task is slow,
// so there are as few as fill whole waves of the parallelism.
func pack(splits []input.Split, parallelism int) [][]input.Split {
	var total float64
	for _, split := range splits {
		total += weight(split)
	}
	waves := int(total/taskWeight/float64(parallelism)) + 1
	if len(splits) > 0 && splits[0].Lines > 0 {
		waves = max(waves, lineSplitsWaves)
	}
	left := min(waves*parallelism, len(splits), protocol.MaxTasks)

	var tasks [][]input.Split
	for ; len(splits) > 0; left-- {
		// The share is worked out anew for each task, so that one large file does not starve the rest.
		share, taken, n := total/float64(left), weight(splits[0]), 1
		for ; n <= len(splits)-left && (left == 1 || taken+weight(splits[n])/2 <= share); n++ {
			taken += weight(splits[n])
		}
		tasks, splits, total = append(tasks, splits[:n]), splits[n:], total-taken
	}
	return tasks
}

func weight(split input.Split) float64 {
	switch {
	case split.Lines > 0:
		return splitWeight
	case compress.ForFile(split.File) != nil:
		return float64(splitWeight + compressedFactor*split.Length)
	}
	return float64(splitWeight + split.Length)
}
