package coordinator

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/shuffle"
)

func TestThinnedSamplesGiveTheSameCuts(t *testing.T) {
	const maps, keys, keySize, reducers = protocol.MaxTasks, 60, 256, 6
	var whole, thinned []shuffle.Samples
	for task := range keys {
		report := &protocol.Report{Task: protocol.TaskID{Number: task}, Samples: &shuffle.Samples{Weight: 1}}
		for key := range keys {
			report.Samples.Keys = append(report.Samples.Keys, fmt.Appendf(nil, "%0*d", keySize, key))
		}
		whole = append(whole, *report.Samples)
		thinSamples(report, maps)
		thinned = append(thinned, *report.Samples)
		if kept := len(report.Samples.Keys); kept*keySize > sampleBytes/maps || int64(kept)*report.Samples.Weight != keys {
			t.Fatalf("map %d keeps %d keys of weight %d", task, kept, report.Samples.Weight)
		}
	}
	if got, want := bytes.Join(shuffle.Cuts(thinned, reducers), nil), bytes.Join(shuffle.Cuts(whole, reducers), nil); !bytes.Equal(got, want) {
		t.Error("thinning has moved the cuts")
	}
}
