package coordinator

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/protocol"
)

// settingsDigest covers what tasks are told apart from the plan. The key keeps it from giving secrets away.
func (r *run) settingsDigest(key []byte) string {
	return digest(protocol.Version, key, r.job.Name, r.job.Conf, r.job.Reducers, r.job.Sorted, r.job.Image, r.job.Work)
}

// fingerprint covers all that a map's result depends on.
func (r *run) fingerprint(d *draft, key []byte) string {
	parts := []any{r.settingsDigest(key)}
	for _, file := range d.shipped {
		parts = append(parts, file.Name, file.Digest, file.Archive)
	}
	for i := range d.inputs {
		parts = append(parts, &d.inputs[i])
	}
	return digest(parts...)
}

// checkSettings keeps a successor from mixing its tasks with ones that ran under other settings.
func (r *run) checkSettings() error {
	if r.plan.Settings == r.settingsDigest(r.plan.Key) {
		return nil
	}
	return failure.Usage.Errorf("the job's options or image have changed since this run began, as after a helm upgrade; start a new run")
}

func digest(parts ...any) string {
	hash := sha256.New()
	encoder := json.NewEncoder(hash)
	for _, part := range parts {
		_ = encoder.Encode(part) // text, numbers and locations cannot fail
	}
	return hex.EncodeToString(hash.Sum(nil))
}
