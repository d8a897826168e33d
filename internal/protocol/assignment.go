package protocol

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/kelseyhightower/envconfig"

	"github.com/kubereduce/kubereduce/internal/conf"
	"github.com/kubereduce/kubereduce/internal/store"
)

// VariablePrefix starts the names of the variables that carry an Assignment.
const VariablePrefix = "MR_ROUND_"

// Assignment is what the tasks of a round are told, through their environment.
type Assignment struct {
	Round
	Job string
	// Conf has its secrets masked. Secrets holds them, sealed with the plan's key.
	Conf    conf.Conf
	Secrets string
	// Buckets holds the options of buckets, as URLs with spaces between them.
	Buckets string

	Output     store.Location
	Plan       string
	PlanDigest string `split_words:"true"`
	// Work takes the attempt's reports and map output, and Logs its log.
	Work, Logs store.Location

	Memory      int64
	ReportEvery time.Duration `split_words:"true"`
	// Image is named in errors about programs that it lacks.
	Image string
	// Foreground shows the task's log as it is written.
	Foreground bool
	// Crowded says that the other tasks on the machine leave no spare core.
	Crowded bool
}

// Env returns the assignment as NAME=value pairs.
func (a Assignment) Env() []string {
	text := func(m interface{ MarshalText() ([]byte, error) }) string {
		data, _ := m.MarshalText() // locations and task lists cannot fail
		return string(data)
	}
	var env []string
	for _, v := range [][2]string{
		{"VERSION", strconv.Itoa(Version)},
		{"ID", a.ID},
		{"RUN", a.Run},
		{"PHASE", string(a.Phase)},
		{"TASKS", text(a.Tasks)},
		{"TRY", strconv.Itoa(a.Try)},
		{"CHOICE", a.Choice},
		{"JOB", a.Job},
		{"CONF", a.Conf.JSON()},
		{"SECRETS", a.Secrets},
		{"BUCKETS", a.Buckets},
		{"OUTPUT", text(a.Output)},
		{"PLAN", a.Plan},
		{"PLAN_DIGEST", a.PlanDigest},
		{"WORK", text(a.Work)},
		{"LOGS", text(a.Logs)},
		{"MEMORY", strconv.FormatInt(a.Memory, 10)},
		{"REPORT_EVERY", a.ReportEvery.String()},
		{"IMAGE", a.Image},
		{"FOREGROUND", strconv.FormatBool(a.Foreground)},
		{"CROWDED", strconv.FormatBool(a.Crowded)},
	} {
		env = append(env, VariablePrefix+v[0]+"="+v[1])
	}
	return env
}

// IsAssigned reports whether this process was started as a task.
func IsAssigned() bool { return os.Getenv(VariablePrefix+"VERSION") != "" }

// AssignmentFromEnv returns this process's assignment, and its position in the round.
func AssignmentFromEnv() (a Assignment, index int, err error) {
	if version := os.Getenv(VariablePrefix + "VERSION"); version != strconv.Itoa(Version) {
		return a, 0, fmt.Errorf("the coordinator speaks protocol %s and this task program %d; build both from one version of kubereduce", version, Version)
	}
	if err := envconfig.Process(strings.TrimSuffix(VariablePrefix, "_"), &a); err != nil {
		return a, 0, err
	}
	index, err = strconv.Atoi(os.Getenv(IndexVariable))
	if err != nil || index < 0 || index >= len(a.Tasks) {
		return a, 0, fmt.Errorf("%s must be a number below %d", IndexVariable, len(a.Tasks))
	}
	return a, index, nil
}
