// Package protocol holds all that the coordinator and its tasks exchange:
// environment variables, keys in the store, the plan, reports and run records.
package protocol

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Version numbers every format in this package, and the shuffle's.
const Version = 1

// Phase is map or reduce.
type Phase string

// The phases of a run.
const (
	Map    Phase = "map"
	Reduce Phase = "reduce"
)

// TaskID names a task of a run.
type TaskID struct {
	Phase  Phase `json:"phase"`
	Number int   `json:"number"`
}

// String returns a name such as map-3.
func (id TaskID) String() string { return fmt.Sprintf("%s-%d", id.Phase, id.Number) }

var taskPattern = regexp.MustCompile(`^(m|map|r|reduce)[-_ ]?(\d{1,9})$`)

// ParseTaskID reads map-3, and also m3 and Hadoop's m_000003.
func ParseTaskID(text string) (TaskID, error) {
	match := taskPattern.FindStringSubmatch(text)
	if match == nil {
		return TaskID{}, fmt.Errorf("%q is not a task; write one as map-3 or reduce-0", text)
	}
	id := TaskID{Phase: Map}
	if text[0] == 'r' {
		id.Phase = Reduce
	}
	var err error
	id.Number, err = strconv.Atoi(match[2])
	return id, err
}

// NewID returns a random name that is safe in keys and in Kubernetes names.
func NewID() string { return strings.ToLower(rand.Text()[:12]) }

// Digest returns a short fingerprint of data.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}

// RunID names a run by when it began and something unique to it. Ids sort by time.
func RunID(began time.Time, unique string) string {
	return began.UTC().Format("20060102-150405-") + Digest([]byte(unique))[:6]
}

var runPattern = regexp.MustCompile(`^\d{8}-\d{6}-[0-9a-f]{6}$`)

// IsRunID tells our folders from other people's.
func IsRunID(name string) bool { return runPattern.MatchString(name) }
