package shuffle

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
)

const (
	// Each run adds an error of up to one sample to a cut, so more maps need more
	// samples for each reducer. Thinning leaves between half and all of them.
	leastPerReducer = 300
	mostPerReducer  = 2000
	maxSamples      = 600_000
	sampleMemory    = 64 << 20
	// In a dense run, a few bytes past those that a key shares with its neighbour are enough to cut by.
	denseRun, telltaleBytes = 16, 8
	// recordOverhead stands for a record's separator and line end in a part.
	recordOverhead = 2
)

// Samples are keys taken at even steps through a map's sorted runs.
type Samples struct {
	// Weight is the bytes of records that each key stands for.
	Weight int64    `json:"weight"`
	Keys   [][]byte `json:"keys"`
}

// Sampler takes one map's Samples. Every run starts at a random offset, because
// many small runs sampled in step would all miss the same keys.
type Sampler struct {
	Samples
	cut                        func(key []byte) int
	reducers, quota, maxLength int
	// dense says that the run has many records for each reducer.
	dense     bool
	random    *rand.Rand
	untilNext int64
}

// NewSampler samples for one of a job's maps. A cut between reducers can fall
// only at the start of key[:cut(key)], or of any key if cut is nil.
func NewSampler(task, maps, reducers int, cut func(key []byte) int) *Sampler {
	total := min(int(min(leastPerReducer*math.Sqrt(float64(maps)), mostPerReducer))*reducers, maxSamples)
	return &Sampler{
		cut: cut, reducers: reducers, quota: max(total/maps, 8), maxLength: max(sampleMemory/total, maxSeparator),
		random: rand.New(rand.NewPCG(uint64(task), 0)),
	}
}

func (s *Sampler) startRun(recordBytes int64, records int) {
	size := recordBytes + recordOverhead*int64(records)
	if s.Weight == 0 {
		s.Weight = size/int64(s.quota) + 1
	}
	for int64(len(s.Keys))+size/s.Weight > int64(s.quota) {
		kept := s.Keys[:0]
		for i := s.random.IntN(2); i < len(s.Keys); i += 2 {
			kept = append(kept, s.Keys[i])
		}
		s.Keys, s.Weight = kept, 2*s.Weight
	}
	s.dense = records >= denseRun*s.reducers
	s.untilNext = s.random.Int64N(s.Weight)
}

func (s *Sampler) see(key []byte, shared, size int) {
	if s.untilNext -= int64(size + recordOverhead); s.untilNext < 0 {
		s.take(key, shared)
	}
}

func (s *Sampler) take(key []byte, shared int) {
	if s.cut != nil {
		key = key[:s.cut(key)]
	}
	if s.dense {
		key = key[:min(len(key), shared+telltaleBytes)]
	}
	sample := bytes.Clone(key[:min(len(key), s.maxLength)])
	for ; s.untilNext < 0; s.untilNext += s.Weight {
		s.Keys = append(s.Keys, sample)
	}
}

// Cuts returns the keys at which the second and later reducers begin, chosen to
// give each the same number of bytes. With too few keys there are fewer cuts,
// and the last reducers get nothing.
func Cuts(maps []Samples, reducers int) [][]byte {
	type sample struct {
		key    []byte
		weight int64
	}
	var samples []sample
	var left int64
	for _, m := range maps {
		for _, key := range m.Keys {
			samples = append(samples, sample{key, m.Weight})
			left += m.Weight
		}
	}
	slices.SortFunc(samples, func(a, b sample) int { return bytes.Compare(a.key, b.key) })

	var cuts [][]byte
	var taken int64
	for i := 0; i < len(samples) && len(cuts) < reducers-1; {
		key, weight := samples[i].key, int64(0)
		for ; i < len(samples) && bytes.Equal(samples[i].key, key); i++ {
			weight += samples[i].weight
		}
		// The share is worked out anew after each cut, so that one heavy key does not starve the rest.
		if share := left / int64(reducers-len(cuts)); taken > 0 && taken+weight/2 >= share {
			cuts, left, taken = append(cuts, key), left-taken, 0
		}
		taken += weight
	}
	return cuts
}

// RangeShare returns a reducer's keys under the given cuts.
func RangeShare(cuts [][]byte, reducer int) Share {
	if reducer > len(cuts) {
		return Share{Bounded: true}
	}
	var share Share
	if reducer > 0 {
		share.Low = cuts[reducer-1]
	}
	if reducer < len(cuts) {
		share.High, share.Bounded = cuts[reducer], true
	}
	return share
}
