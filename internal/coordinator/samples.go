package coordinator

import "github.com/kubereduce/kubereduce/internal/protocol"

// sampleBytes bounds the keys that are held for the cuts of a sorted job.
const sampleBytes = 64 << 20

// thinSamples keeps a map's samples within its share of sampleBytes. Only long keys with hundreds of reducers exceed it.
func thinSamples(report *protocol.Report, maps int) {
	s := report.Samples
	if s == nil {
		return
	}
	size := 0
	for _, key := range s.Keys {
		size += len(key)
	}
	step := size/(sampleBytes/maps) + 1
	// Maps start at different keys, so that together they miss no range.
	var kept [][]byte
	for i := report.Task.Number % step; i < len(s.Keys); i += step {
		kept = append(kept, s.Keys[i])
	}
	s.Keys, s.Weight = kept, s.Weight*int64(step)
}
