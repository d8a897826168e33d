//go:build cluster

package cluster_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var tutorialScripts = []string{
	"--set-file=files.mapper.py=examples/wordcount/mapper.py",
	"--set-file=files.reducer.py=examples/wordcount/reducer.py",
	"--set=mapper=/usr/bin/python3 mapper.py,reducer=/usr/bin/python3 reducer.py",
}

func (n *namespace) localTutorial() string {
	n.Helper()
	return n.local("streaming", "-input", "examples/wordcount/words.txt",
		"-file", "examples/wordcount/mapper.py", "-mapper", "python3 mapper.py",
		"-file", "examples/wordcount/reducer.py", "-reducer", "python3 reducer.py")
}

// stored returns everything under an output's _logs.
func (n *namespace) stored(output string) string {
	n.Helper()
	var text strings.Builder
	copied := filepath.Join(n.TempDir(), "logs")
	n.run(coordinator(), "fs", "-get", output+"/_logs", copied)
	n.check(filepath.WalkDir(copied, func(name string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(name)
		text.Write(data)
		return err
	}))
	return text.String()
}

func TestRealDataOnS3(t *testing.T) {
	if settings.Data == "" {
		t.Skip("KUBEREDUCE_TEST_DATA names no folder of airline files")
	}
	n := parallel(t)
	files := []string{filepath.Join(settings.Data, "bts-2019-01.csv"), filepath.Join(settings.Data, "dataexpo-2008.csv")}
	for _, file := range files {
		n.upload(file, "input/"+filepath.Base(file))
	}
	n.install(`
job: delaycount
input: BUCKET/input
output: BUCKET/out
conf: {workType: departure, mapreduce.input.fileinputformat.split.maxsize: 200000}
reducers: 3
parallelism: 3`)
	log := n.succeeds()

	// The sums of both files' counts, as Python's csv module gives them.
	n.contains(log, "\tDelayTimeStatus\n"+counter("DELAY", 3948+222)+counter("EARLY", 791+854)+counter("NOT_AVAILABLE", 90+6)+counter("SCHEDULED", 346+27))
	if lines := strings.Split(strings.TrimSpace(log), "\n"); !strings.HasPrefix(lines[len(lines)-1], "\t\t") {
		n.Errorf("the log does not end with the counters:\n%s", log)
	}
	if mapPods, reducePods := len(n.pods(maps)), len(n.pods(reduces)); mapPods < 3 || reducePods < 3 {
		n.Errorf("%d map pods and %d reduce pods ran, want 3 of each", mapPods, reducePods)
	}
	n.equal("the parts", n.parts(n.s3("out")), n.local("delaycount", append(files, "-DworkType=departure", "-numReduceTasks", "3")...))
}

func TestStreamingTutorial(t *testing.T) {
	n := parallel(t)
	n.upload("examples/wordcount/words.txt", "input/words.txt")
	n.install(`{fs: BUCKET/, input: /input/words.txt, output: /output}`, tutorialScripts...)
	n.succeeds()
	want := n.localTutorial()
	n.equal("the counts", n.parts(n.s3("output")), want)

	n.helm("uninstall", "demo")
	n.awaitNothingLeft()
	word, _, _ := strings.Cut(want, "\t")
	n.contains(n.stored(n.s3("output")), word+"\t1")
}

func TestOddCharactersArriveAndSecretsStayHidden(t *testing.T) {
	n := parallel(t)
	const (
		odd    = `$HOME $$ $(MR_JOB) $(TMPDIR) "a", 'b' \n 한글 {{ .Values }} <no value> #x`
		script = `스크립트 $(X), "1".py`
		secret = "hunter2-$(X)"
	)
	n.upload(n.file("in", "line\n"), "입력 $(X).txt")
	values, err := json.Marshal(map[string]any{
		"input": "BUCKET/입력 $(X).txt", "output": "BUCKET/out", "reducers": 0,
		"mapper": `python3 '` + script + `' '$(MR_JOB) $$ 한글,'`,
		"files": map[string]string{script: `import os, sys
for line in sys.stdin:
    print(sys.argv[1], *(os.environ[name] for name in "odd_option BY_CMDENV BY_ARGS BY_ENV db_password".split()), sep="\n")`},
		"conf":   map[string]any{"odd.option": odd, "db.password": secret, "mapreduce.job.maps": 1},
		"cmdenv": map[string]string{"BY_CMDENV": odd},
		"args":   []string{"-cmdenv", "BY_ARGS=" + odd},
		"env":    map[string]string{"BY_ENV": odd, "AWS_SECRET_ACCESS_KEY": os.Getenv("AWS_SECRET_ACCESS_KEY")},
	})
	n.check(err)
	n.install(string(values))
	log := n.succeeds()
	n.equal("what the script saw", n.parts(n.s3("out")), "$(MR_JOB) $$ 한글,\t\n"+strings.Repeat(odd+"\t\n", 4)+secret+"\t\n")

	for where, text := range map[string]string{
		"an object": n.kubectl("get", "jobs,pods,configmaps", "-o", "json"), "the log": log, "_logs": n.stored(n.s3("out")),
	} {
		if strings.Contains(text, "hunter2") || strings.Contains(text, os.Getenv("AWS_SECRET_ACCESS_KEY")) {
			n.Errorf("a credential is in %s:\n%s", where, text)
		}
	}
}

func TestAnyImageWithFilesFromTheBucket(t *testing.T) {
	n := parallel(t)
	n.upload(n.file("in", "line\n"), "in")
	n.upload(n.file("side", "from a file\n"), "side.txt")
	n.file("inner", "from an archive\n")
	n.run("tar", "-C", n.dir, "-czf", n.dir+"/a.tgz", "inner")
	n.upload(n.dir+"/a.tgz", "a.tgz")
	n.install(`
input: BUCKET/in
output: BUCKET/out
mapper: sh -c 'cat - lookup unpacked/inner; test -e /usr/local/bin/task || echo no program'
conf: {mapreduce.job.maps: 1}
reducers: 0
fileLocations: ["BUCKET/side.txt#lookup"]
archives: ["BUCKET/a.tgz#unpacked"]`, "--set=tasks.image="+settings.OtherImage)
	n.succeeds()
	n.equal("the output", n.parts(n.s3("out")), "line\t\nfrom a file\t\nfrom an archive\t\nno program\t\n")
}

var joinInputs = []string{"examples/join/data/airports.csv", "examples/join/data/departures.csv"}

func (n *namespace) localJoin() string {
	n.Helper()
	return n.local("join", append([]string{"-task", filepath.Join(bin, "host", "join")}, joinInputs...)...)
}

func TestGoJobFromTheBucket(t *testing.T) {
	n := parallel(t)
	n.upload(filepath.Join(bin, "linux", "join"), "join")
	for _, input := range joinInputs {
		n.upload(input, filepath.Base(input))
	}
	n.install(`{job: join, task: BUCKET/join, input: [BUCKET/airports.csv, BUCKET/departures.csv], output: BUCKET/out}`)
	n.succeeds()
	n.equal("the output", n.parts(n.s3("out")), n.localJoin())
}

func TestUnmetRequirementFailsOnceAndPublishesNothing(t *testing.T) {
	n := parallel(t)
	n.install(`{output: BUCKET/out, require: 'counter("DelayTimeStatus", "DELAY") < 1'}`)
	n.contains(n.failsForGood(), `counter("DelayTimeStatus", "DELAY") < 1`)
	pods := n.pods(coordinators)
	n.equal("coordinator pods", len(pods), 1)
	n.contains(pods[0].Status.ContainerStatuses[0].State.Terminated.Message, "DELAY")
	if listing := n.run(coordinator(), "fs", "-ls", n.s3("out")); strings.Contains(listing, "part-") || strings.Contains(listing, "_SUCCESS") {
		n.Errorf("the output holds:\n%s", listing)
	}
}
