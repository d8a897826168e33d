package chart_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
)

func TestWorkedValuesLint(t *testing.T) {
	t.Parallel()
	files, _ := filepath.Glob(chart + "/examples/*.yaml")
	if len(files) == 0 {
		t.Fatal("the chart has no examples")
	}
	for _, file := range append(files, chart+"/values.yaml") {
		if out, err := helm(t, "lint", "--strict", "--kube-version=1.33.0", chart, "-f", file); err != nil {
			t.Errorf("%s: %s", file, out)
		}
		m := render(t, "-f", file)
		if m.coordinatorPod().Spec.ServiceAccountName == m.taskPod().Spec.ServiceAccountName {
			t.Errorf("%s: tasks run with the coordinator's account", file)
		}
	}
}

func TestValuesBecomeVariables(t *testing.T) {
	t.Parallel()
	m := render(t, "--set", "conf.mapreduce.job.maps=4,conf.fields={a,b}", "--set-file", "files.mapper.py="+chart+"/Chart.yaml", "-f", valuesFile(t, `
input: [in/a, "in/{b,c}"]
mapper: awk '{print $1, "$(HOME)"}'
reducers: 0
memory: 134217728
overwrite: true
timeOffset: -1d
conf: {split.size: 134217728, ratio: 0.5, enabled: false}
cmdenv: {A: "1", B: x=y}
fileLocations: ["s3://b/x#y", s3://b/z]
env: {PRICE: $5}
args: [-lazyOutput, $(X)]
`))
	want := map[string]string{
		"MR_RUNNER": "kubernetes", "MR_POD_TEMPLATE": "/etc/kubereduce/pod-template.yaml", "MR_OWN_JOB": "",
		"MR_JOB":         "streaming",
		"MR_INPUT":       "in/a\nin/{b,c}",
		"MR_OUTPUT":      "output/$${RUN}",
		"MR_MAPPER":      `awk '{print $$1, "$$(HOME)"}'`,
		"MR_REDUCERS":    "0",
		"MR_MEMORY":      "134217728",
		"MR_OVERWRITE":   "true",
		"MR_TIME_OFFSET": "-1d",
		"MR_CONF":        `{"enabled":"false","fields":"a,b","mapreduce.job.maps":"4","ratio":"0.5","split.size":"134217728"}`,
		"MR_CMDENV":      "A=1\nB=x=y",
		"MR_FILE":        "/etc/kubereduce/files/mapper.py",
		"MR_FILES":       "s3://b/x#y\ns3://b/z",
		"PRICE":          "$$5",
	}
	if diff := cmp.Diff(want, env(m.coordinatorPod())); diff != "" {
		t.Errorf("variables (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff([]string{"-lazyOutput", "$$(X)"}, m.coordinatorPod().Spec.Containers[0].Args); diff != "" {
		t.Errorf("args (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff(map[string]string{"PRICE": "$$5"}, env(m.taskPod())); diff != "" {
		t.Errorf("the tasks' variables (-want +got):\n%s", diff)
	}
}

func TestBadValuesAreRefused(t *testing.T) {
	t.Parallel()
	for set, want := range map[string]string{
		"paralelism=2":            "paralelism",
		"image.tags=x":            "tags",
		"tasks.nodeSelectr.a=b":   "nodeSelectr",
		"tasks.resources.limit=1": "limit",
		"reducers=-1":             "reducers",
		"startTimeout=soon":       "startTimeout",
		"job=wordcount":           "set `input`",
		"input=books":             "set `job`",

		"args={-cmdenv=API_TOKEN=x}":    "give it in `conf`",
		"args={-D,fs.s3a.secret.key=x}": "give it in `conf`",
	} {
		if out, err := template(t, "demo", "--set", set); err == nil || !strings.Contains(out, want) {
			t.Errorf("--set %s: got %v, want a refusal with %q:\n%.300s", set, err, want, out)
		}
	}
}

func TestScheduleMustNotHitItsOwnOutput(t *testing.T) {
	t.Parallel()
	const day = "out/${YEAR}${MONTH}${DAY}"
	for _, c := range []struct{ schedule, output, more, refusal string }{
		{"0 2 * * *", "out", "", "add ${YEAR} ${MONTH} ${DAY} or"},
		{"0 2 * * *", "out", "overwrite: true", ""},
		{"0 2 * * *", "out", "args: [-overwrite]", ""},
		{"0 2 * * *", "out/${DAY}", "", "add ${YEAR} ${MONTH} or"},
		{"0 2 * * *", day, "", ""},
		{"0 2 * * *", day, "time: '2026-01-01'", "with `time` set"},
		{"0 2 * * *", day, "args: [-output, fixed]", "add ${YEAR}"},
		{"0 2,14 * * *", day, "", "add ${HOUR} or"},
		{"@hourly", day + "${HOUR}", "", ""},
		{"*/15 * * * *", day + "${HOUR}", "", "add ${MINUTE} or"},
		{"@every 2h", day + "${HOUR}", "", "add ${MINUTE} or"},
		{"@monthly", "out/${YEAR}${MONTH}", "", ""},
		{"0 0 1 * MON", "out/${YEAR}${MONTH}", "", "add ${DAY} or"},
		{"* * * * *", "out/${RUN}", "", ""},
	} {
		out, err := template(t, "demo", "--set-literal", "schedule="+c.schedule, "--set-literal", "output="+c.output, "-f", valuesFile(t, c.more))
		if (err != nil) != (c.refusal != "") || !strings.Contains(out, c.refusal) {
			t.Errorf("%+v: got %v\n%.300s", c, err, out)
		}
	}
}

func TestCronJobDefaults(t *testing.T) {
	t.Parallel()
	spec := one[batchv1.CronJob](render(t, "--set", "schedule=@daily,successfulJobsHistoryLimit=0"), "CronJob").Spec
	got := []any{spec.ConcurrencyPolicy, *spec.TimeZone, *spec.SuccessfulJobsHistoryLimit, *spec.FailedJobsHistoryLimit, *spec.JobTemplate.Spec.ActiveDeadlineSeconds}
	if diff := cmp.Diff([]any{batchv1.ForbidConcurrent, "Etc/UTC", int32(0), int32(3), int64(86400)}, got); diff != "" {
		t.Error(diff)
	}
}

func TestJobIsNamedByItsValues(t *testing.T) {
	t.Parallel()
	first := render(t).job().Name
	if again := render(t).job().Name; again != first {
		t.Errorf("the same values give %s and then %s, so a GitOps tool would run the job for ever", first, again)
	}
	for _, set := range []string{"reducers=2", "rerun=1", "tasks.priorityClassName=low"} {
		if render(t, "--set", set).job().Name == first {
			t.Errorf("--set %s keeps the name %s, so no new run would start", set, first)
		}
	}
}

func TestLongReleaseNamesFitAndDiffer(t *testing.T) {
	t.Parallel()
	names := map[string]bool{}
	for _, last := range []string{"a", "b"} {
		out, err := template(t, strings.Repeat("x", 52)+last, "--set", "schedule=@daily")
		if err != nil {
			t.Fatal(out)
		}
		name := one[batchv1.CronJob](manifest{t, out}, "CronJob").Name
		if len(name) > 52 || names[name] {
			t.Errorf("the CronJob's name %s is too long or taken", name)
		}
		names[name] = true
	}
}

func TestCredentialsAreOnlyInTheSecret(t *testing.T) {
	t.Parallel()
	m := render(t, "-f", valuesFile(t, `
toolbox: {enabled: true}
conf: {fs.s3a.secret.key: hunter2}
cmdenv: {API_TOKEN: hunter2}
env: [{name: AWS_SECRET_ACCESS_KEY, value: hunter2}]
`))
	if strings.Contains(m.text, "hunter2") {
		t.Errorf("a credential is in plain sight:\n%s", m.text)
	}
	secret := one[corev1.Secret](m, "Secret")
	for _, name := range []string{"MR_CONF", "MR_CMDENV", "AWS_SECRET_ACCESS_KEY"} {
		if _, passed := env(m.coordinatorPod())[name]; !passed || !strings.Contains(string(secret.Data[name]), "hunter2") {
			t.Errorf("%s does not reach the coordinator through the Secret", name)
		}
	}
}

func TestChartAndCoordinatorAgreeOnSecrets(t *testing.T) {
	pattern := func(file string) string {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		return regexp.MustCompile("`\\(\\?i\\)secret.*`").FindString(string(text))
	}
	if ours, theirs := pattern(chart+"/templates/_values.tpl"), pattern("../../conf/secrets.go"); ours == "" || ours != theirs {
		t.Errorf("the chart looks for %s and the coordinator for %s", ours, theirs)
	}
}
