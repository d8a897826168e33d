package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kubereduce/kubereduce/internal/e2e/harness"
	"github.com/kubereduce/kubereduce/internal/store/storetest"
)

const flights = "Year,Month,ArrDelay,DepDelay\n2008,2,-1,5\n2008,10,3,7\n2008,10,0,1\n2008,11,NA,NA\n"

func TestTheLogEndsWithTheCountersThatAreStored(t *testing.T) {
	shell := harness.NewShell(t, map[string]string{"input/2008.csv": flights})
	log := shell.Coordinator("run", "delaycount", "-D", "workType=departure", "input", "out").Want(0, "Plan: 1 file of 79 B in 1 split", " map 100% reduce 100%\n").Stderr
	wantText(t, shell.Read("out/part-r-00000"), "2008,10\t2\n2008,2\t1\n")
	wantText(t, strings.Join(shell.Glob("out/*"), " "), "out/_SUCCESS out/_logs out/part-r-00000")
	if want := "\tDelayTimeStatus\n\t\tDELAY=3\n\t\tEARLY=0\n\t\tNOT_AVAILABLE=1\n\t\tSCHEDULED=0\n" +
		"\tFile Input Format Counters \n\t\tBytes Read=79\n\tFile Output Format Counters \n\t\tBytes Written=19\n"; !strings.HasSuffix(log, want) {
		t.Errorf("the log does not end with %q:\n%s", want, log)
	}
	var stored map[string]map[string]int64
	must(0, json.Unmarshal([]byte(shell.Read("out/_logs/*/counters.json")), &stored))
	if diff := cmp.Diff(countersIn(log), stored); diff != "" {
		t.Errorf("counters (-logged +stored):\n%s", diff)
	}

	var last struct{ Counters map[string]map[string]int64 }
	for line := range strings.Lines(shell.Coordinator("run", "delaycount", "-DdelayType=arrival", "input/*", "output/arrival", "-log-format", "json").Want(0).Stderr) {
		must(0, json.Unmarshal([]byte(line), &last))
	}
	if got := last.Counters["DelayTimeStatus"]["SCHEDULED"]; got != 1 {
		t.Errorf("the last JSON line has SCHEDULED=%d, want 1", got)
	}
}

func TestEveryStoreGivesTheSameBytes(t *testing.T) {
	for name, start := range storetest.Kinds {
		t.Run(name, func(t *testing.T) {
			server := start(t)
			s := server.Store(t)
			must(0, s.Put(t.Context(), server.Root.Join("input", "한 글 $(x).txt"), []byte("b a\nc b\n")))
			must(0, s.Put(t.Context(), server.Root.Join("code", "words.sh"), []byte(`tr ' ' '\n'`)))
			shell := harness.NewShell(t, nil)
			shell.Env = server.Env()
			shell.Coordinator("run", "streaming", "-fs", server.Root.String(), "-input", "/input/*.txt", "-output", "/output", "-Dmapreduce.job.maps=3",
				"-files", server.Root.Join("code", "words.sh").String(), "-mapper", "words.sh", "-reducer", "uniq", "-preview", "2").Want(0, "begins:\n    a\t\n    b\t\n2")
			wantText(t, string(must(s.Get(t.Context(), server.Root.Join("output", "part-00000")))), "a\t\nb\t\nc\t\n")
		})
	}
}

func TestVariablesGiveEverythingAndFlagsWin(t *testing.T) {
	shell := harness.NewShell(t, map[string]string{"2026/12/31.csv": flights})
	shell.Env = []string{
		"MR_JOB=delaycount", "MR_INPUT=${YEAR}/${MONTH}/${DAY}.csv\n2026/12", "MR_OUTPUT=out/${HOUR}", `MR_CONF={"workType": "arrival", "mapreduce.job.maps": 2}`,
		"MR_TIME=2027-01-01T02:00:00+09:00", "MR_TIME_OFFSET=-1d", "MR_REDUCERS=3", "MR_SORTED=", "MR_PARALLELISM=",
	}
	shell.Coordinator("run").Want(0)
	wantText(t, shell.Read("out/02/part-*"), "2008,10\t2\n")
	shell.Coordinator("run", "-D", "workType=departure", "-Dmapred.reduce.tasks=1", "-output", "again").Want(0, "1 reduce task")
	wantText(t, shell.Read("again/part-*"), "2008,10\t4\n2008,2\t2\n")
	shell.Env = append(shell.Env, "MR_OVERWITE=true")
	shell.Coordinator("run").Want(2, "did you mean MR_OVERWRITE?")
}

func TestMistakesAreRefusedAndLeaveNothingBehind(t *testing.T) {
	shell := harness.NewShell(t, map[string]string{"in": flights})
	for line, want := range map[string]string{
		"run wordcont in out":                       "did you mean wordcount?",
		"wordcount in out":                          "did you mean coordinator run wordcount?",
		"rnu wordcount in out":                      "did you mean run?",
		"run wordcount in out -overwite":            "did you mean -overwrite?",
		"run wordcount in out -reducers 2":          "did you mean -numReduceTasks?",
		"run wordcount in":                          "name an input and an output",
		"run wordcount absent out":                  "absent does not exist",
		"run wordcount hdfs://host/in out":          "hdfs:// is not supported",
		"run wordcount in out/${WEEK}":              "${WEEK}",
		"run wordcount in out -memory 512":          "such as 512Mi",
		"run wordcount in out -numReduceTasks -1":   "from 0 to 20000",
		"run wordcount in out -require counter(1)":  "-require must be",
		"run wordcount in out -require 1+1":         "expected bool",
		"run wordcount in out -mapper cat":          "for the streaming job",
		"run wordcount in out -task in":             "is not a Go program",
		"run delaycount in out":                     "workType=departure",
		"run delaycount in out -D workType=landing": "one of: departure, arrival",
		"run sort in out -Dmapreduce.job.maps=many": `mapreduce.job.maps is "many"`,
	} {
		shell.Coordinator(strings.Fields(line)...).Want(2, want)
	}
	shell.Coordinator("run", "wordcount", "in", "out", "-dry-run").Want(0, "Plan: ")
	shell.Coordinator("run", "-help").Want(0, "Examples:", "-numReduceTasks N")
	shell.Coordinator("version").Want(0, "kubereduce ", runtime.GOOS)
	if shell.Exists("out") {
		t.Error("the output was made")
	}
}

func TestRequireKeepsYesterdaysOutput(t *testing.T) {
	shell := harness.NewShell(t, map[string]string{"in": flights})
	run := func(share string) harness.Result {
		return shell.Coordinator("run", "delaycount", "-DworkType=arrival", "in", "out", "-overwrite",
			"-require", `counter("DelayTimeStatus", "NOT_AVAILABLE") < `+share+` * counter("Map input records")`)
	}
	run("0.5").Want(0)
	shell.Write("in", flights+"2009,1,5,5\n")
	run("0.05").Want(1, `counter("DelayTimeStatus", "NOT_AVAILABLE") = 1, counter("Map input records") = 6`)
	wantText(t, shell.Read("out/part-*")+shell.Read("out/_SUCCESS"), "2008,10\t1\n")
}

func TestAUsersOwnBinary(t *testing.T) {
	shell := harness.NewShell(t, nil)
	data, join := filepath.Join(harness.Root(), "examples/join/data"), harness.Program("join")
	shell.Coordinator("run", "join", "-task", join, "-D", "minDelay=19", "-numReduceTasks", "2", "-sorted", data, "out").Want(0, "UNKNOWN_AIRPORT=1")
	wantText(t, shell.Read("out/part-*"), "ATL\tAtlanta\tXX202\t45\nDEN\tDenver\tXX104\t130\nDEN\tDenver\tXX109\t31\n")
	shell.Coordinator("run", "joint", "-task", join, data, "out2").Want(2, `no job "joint"; its jobs are: join`)
	shell.Run(shell.Command(join)).Want(2, "coordinator run join -task")

	// The platform is read from the build information, so changing that stands in for a slow cross-build.
	shell.Write("foreign", strings.ReplaceAll(string(must(os.ReadFile(join))), "\tGOARCH="+runtime.GOARCH, "\tGOARCH=s390x"))
	shell.Coordinator("run", "join", "-task", "./foreign", data, "out3").
		Want(2, "/s390x, but", "CGO_ENABLED=0 GOOS="+runtime.GOOS+" GOARCH="+runtime.GOARCH+" go build -o foreign")
}

func TestAJobThatQuitsIsExplained(t *testing.T) {
	shell := harness.NewShell(t, map[string]string{"in": "x\n"})
	run := func(job string) harness.Result {
		return shell.Coordinator("run", job, "-task", harness.Program("unruly"), "-Dmapreduce.map.maxattempts=1", "in", job)
	}
	run("fatal").Want(1, "/in: log.Fatal: ", "no table")
	shell.Coordinator("logs", "fatal", "map-0").Want(0, "looking", "no table")
	run("exit").Want(1, "exit status 3", "os.Exit")
}

func TestAUsersTasksShareGlobalsOnlyIfAsked(t *testing.T) {
	shell := harness.NewShell(t, map[string]string{"in": "a\nb\nc\n"})
	for tasksPerProcess, want := range map[string]string{"": "calls\t1\ncalls\t1\ncalls\t1\n", "-1": "calls\t1\ncalls\t2\ncalls\t3\n"} {
		shell.Coordinator("run", "global", "-task", harness.Program("unruly"), "-inputformat", "NLineInputFormat", "-parallelism", "1",
			"-Dmapreduce.map.speculative=false", "-Dmapreduce.job.jvm.numtasks="+tasksPerProcess, "-numReduceTasks", "0", "-overwrite", "in", "out").Want(0)
		wantText(t, shell.Read("out/part-*"), want)
	}
}

func TestTasksFindCredentialsByARelativePath(t *testing.T) {
	server := storetest.Kinds["gofakes3"](t)
	must(0, server.Store(t).Put(t.Context(), server.Root.Join("in"), []byte("word\n")))
	shell := harness.NewShell(t, map[string]string{"keys": "[default]\naws_access_key_id=a\naws_secret_access_key=b\n"})
	shell.Env = append(server.Env(), "AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=", "AWS_SHARED_CREDENTIALS_FILE=keys")
	shell.Coordinator("run", "wordcount", server.Root.Join("in").String(), "out").Want(0)
	wantText(t, shell.Read("out/part-*"), "word\t1\n")
}

func TestReplayRunsThePrintedCommandAndChangesNothing(t *testing.T) {
	shell := harness.NewShell(t, map[string]string{"in": "a\nb\n", "r.sh": "cat >&2; exit 3", "fixed/r.sh": "echo reporter:counter:Fixed,Lines,$(wc -l) >&2"})
	log := stream(shell, "-mapper", "cat", "-reducer", "r.sh", "-file", "r.sh").Want(1).Stderr
	replay := strings.TrimSpace(log[strings.LastIndex(log, "coordinator replay"):])
	snapshot := func() string {
		return shell.Run(shell.Command("sh", "-c", "find out -type f | sort | xargs cksum")).Stdout
	}
	before := snapshot()

	must(0, os.Remove(shell.Path("r.sh")))
	shell.Run(shell.Command("sh", "-c", replay)).Want(1, "a\t\nb\t\n", "exit status 3")
	shell.Run(shell.Command("sh", "-c", replay+" -file fixed/r.sh")).Want(0, "reduce-0 succeeded", "Lines=2")
	shell.Coordinator("replay", "out", "map-0").Want(0, "Map input records=2")
	shell.Coordinator("replay", "out", "map-1").Want(2, "has no map-1")
	wantText(t, snapshot(), before)
}

func TestCtrlCEndsTheRunAndFreesTheOutput(t *testing.T) {
	shell := harness.NewShell(t, map[string]string{"in": "x\n"})
	command := shell.Command(harness.Program("coordinator"), streamArgs("-mapper", "sh -c 'echo waiting >&2; sleep 600'")...)
	must(0, command.Start())
	eventually(t, "the running task's log", func() bool { return shell.Exists("out/_logs/*/map-0.*.log") })
	must(0, command.Process.Signal(syscall.SIGINT))
	if _ = command.Wait(); command.ProcessState.ExitCode() != 130 || !strings.Contains(shell.Read("out/_logs/*/run.json"), `"state":"killed"`) {
		t.Errorf("got %v and %s", command.ProcessState, shell.Read("out/_logs/*/run.json"))
	}
	stream(shell, "-mapper", "cat").Want(0)
}
