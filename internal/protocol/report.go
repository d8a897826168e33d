package protocol

import (
	"time"

	"github.com/kubereduce/kubereduce/internal/counters"
	"github.com/kubereduce/kubereduce/internal/shuffle"
	"github.com/kubereduce/kubereduce/internal/store"
)

// Report is an attempt's progress or, unless its State is Running, its result.
type Report struct {
	Attempt string `json:"attempt"`
	Round   string `json:"round"`
	Task    TaskID `json:"task"`
	State   State  `json:"state"`
	Host    string `json:"host"`

	Elapsed time.Duration `json:"elapsed"`
	// Done is how many of the attempt's Total bytes of input it has read.
	Done     int64        `json:"done"`
	Total    int64        `json:"total"`
	Status   string       `json:"status,omitempty"`
	Counters counters.Set `json:"counters"`
	// Warning is something that the user should know even if the attempt succeeds.
	Warning string `json:"warning,omitempty"`

	// Output and Samples are a map's, in a job with reducers.
	Output  *shuffle.Output  `json:"output,omitempty"`
	Samples *shuffle.Samples `json:"samples,omitempty"`
	Parts   []store.Staged   `json:"parts,omitempty"`

	Failure *Failure `json:"failure,omitempty"`
	// LostMaps are the map tasks whose output a reducer could not read.
	LostMaps []int `json:"lostMaps,omitempty"`
}
