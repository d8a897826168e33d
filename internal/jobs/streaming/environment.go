package streaming

import (
	"fmt"
	"maps"
	"os"
	"strconv"
	"strings"

	"github.com/kubereduce/kubereduce/internal/conf"
	"github.com/kubereduce/kubereduce/internal/input"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/task"
)

// environment returns a script's variables. In rising order of strength they are
// inherited, made from options, set by the framework, and given with -cmdenv.
func (l *launcher) environment(split *input.Split) map[string]string {
	t := l.task
	env := map[string]string{}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		// Images often set PYTHONUNBUFFERED, which makes every print a system call.
		if name != "PYTHONUNBUFFERED" && name != protocol.IndexVariable && !strings.HasPrefix(name, protocol.VariablePrefix) {
			env[name] = value
		}
	}
	for _, option := range []string{"mapred.child.env", "mapreduce." + string(t.ID.Phase) + ".env"} {
		for variable := range strings.SplitSeq(t.Conf[option], ",") {
			if name, value, ok := strings.Cut(variable, "="); ok {
				env[strings.TrimSpace(name)] = os.Expand(value, func(other string) string { return env[other] })
			}
		}
	}
	given := map[string]string{}
	for _, name := range t.Conf.Names() {
		if variable, ok := strings.CutPrefix(name, conf.ScriptEnvPrefix); ok {
			given[variable] = t.Conf[name]
		} else {
			env[variableName(name)] = t.Conf[name]
		}
	}
	for names, value := range frameworkVariables(t, split, l.outputDir) {
		for name := range strings.FieldsSeq(names) {
			env[name] = value
		}
	}
	env["PWD"] = t.Dir
	maps.Copy(env, given)
	env["TMPDIR"] = l.tempDir
	return env
}

// frameworkVariables maps the new and the old name of each variable to its value.
func frameworkVariables(t *task.Task, split *input.Split, outputDir string) map[string]string {
	// In Hadoop a map task is a split.
	number, kind := t.ID.Number, "r"
	if split != nil {
		number = split.Number
	}
	if t.ID.Phase == protocol.Map {
		kind = "m"
	}
	job := strings.ReplaceAll(t.Assignment.Run, "-", "") + "_0001"
	taskID := fmt.Sprintf("%s_%s_%06d", job, kind, number)
	variables := map[string]string{
		"mapreduce_job_id mapred_job_id":                   "job_" + job,
		"mapreduce_task_id mapred_tip_id":                  "task_" + taskID,
		"mapreduce_task_attempt_id mapred_task_id":         fmt.Sprintf("attempt_%s_%d", taskID, t.Assignment.Try),
		"mapreduce_task_partition mapred_task_partition":   strconv.Itoa(number),
		"mapreduce_task_ismap mapred_task_is_map":          strconv.FormatBool(kind == "m"),
		"mapreduce_task_output_dir mapred_work_output_dir": outputDir,
		"mapreduce_job_maps":                               strconv.Itoa(t.Plan.Splits),
		"mapreduce_job_reduces":                            strconv.Itoa(t.Plan.Reducers),
		"mapreduce_job_name":                               t.Conf.Reader().String(conf.JobName, protocol.StreamingJob),
		"mapreduce_input_fileinputformat_inputdir":         t.Plan.InputList,
		"mapreduce_output_fileoutputformat_outputdir":      t.Assignment.Output.URI(),
	}
	if split != nil {
		variables["mapreduce_map_input_file map_input_file"] = split.File.Location.URI()
		variables["mapreduce_map_input_start map_input_start"] = strconv.FormatInt(split.Start, 10)
		variables["mapreduce_map_input_length map_input_length"] = strconv.FormatInt(split.Length, 10)
	}
	return variables
}

func variableName(option string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, option)
}
