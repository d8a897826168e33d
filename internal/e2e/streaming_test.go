package e2e

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/kubereduce/kubereduce/internal/e2e/harness"
)

func stream(shell *harness.Shell, args ...string) harness.Result {
	return shell.Coordinator(streamArgs(args...)...)
}

func streamArgs(args ...string) []string {
	return append([]string{"run", "streaming", "-input", "in", "-output", "out"}, args...)
}

func TestScriptFailuresNameTheirCause(t *testing.T) {
	files := map[string]string{
		"in":       "a\nb\n",
		"raise.py": "import sys\nprint('starting', file=sys.stderr)\nraise KeyError('no such column')\n",
		"old.py":   "#!/usr/bin/python1\n",
		"env.py":   "#!/usr/bin/env python1\n",
		"side.sh":  "echo x > $mapreduce_task_output_dir/extra.txt\n",
		"crlf.sh":  "#!/bin/bash\r\ncat\r\n",
	}
	for name, c := range map[string]struct {
		args    []string
		status  int
		retried bool
		want    []string
	}{
		"traceback":             {[]string{"-mapper", "python3 raise.py"}, 1, true, []string{"map-0 failed 4 times", "/in: ", "exit status 1", "KeyError: 'no such column'", "coordinator replay "}},
		"signal":                {[]string{"-D", "stream.non.zero.exit.is.failure=false", "-mapper", "sh -c 'kill -9 $$'"}, 1, true, []string{"killed by signal 9"}},
		"bare pipe":             {[]string{"-mapper", "cut -f1 | sort"}, 1, true, []string{`sh -c "..."`}},
		"grep":                  {[]string{"-mapper", "grep z"}, 1, true, []string{"-D stream.non.zero.exit.is.failure=false"}},
		"timeout":               {[]string{"-Dmapred.task.timeout=300", "-mapper", "sleep 600"}, 1, true, []string{"timed out after 300ms"}},
		"missing program":       {[]string{"-mapper", "absent.py"}, 1, false, []string{"absent.py was not shipped and is not on this machine"}},
		"missing script":        {[]string{"-mapper", "cat", "-reducer", "python3 -u absent.py"}, 1, false, []string{"map-0", "the script absent.py is missing"}},
		"missing interpreter":   {[]string{"-mapper", "old.py"}, 1, false, []string{"needs the interpreter /usr/bin/python1"}},
		"missing behind env":    {[]string{"-mapper", "env.py"}, 1, false, []string{"needs the interpreter python1"}},
		"shell with CRLF":       {[]string{"-mapper", "bash crlf.sh"}, 1, false, []string{"CRLF"}},
		"glued pipe":            {[]string{"-mapper", "cut -f1|sort"}, 1, true, []string{`sh -c "..."`}},
		"missing after env":     {[]string{"-mapper", "env python3 absent.py"}, 1, false, []string{"the script absent.py is missing"}},
		"missing in a pipeline": {[]string{"-mapper", `sh -c "python3 absent.py | sort"`}, 1, false, []string{"the script absent.py is missing"}},
		"missing stage":         {[]string{"-mapper", `sh -c "./absent.py | sort"`}, 1, false, []string{"the script ./absent.py is missing"}},
		"no #! line":            {[]string{"-mapper", "raise.py"}, 1, false, []string{"no #! line, so sh ran it"}},
		"None":                  {[]string{"-mapper", "cat", "-reducer", "None"}, 1, false, []string{"-reducer NONE"}},
		"side output":           {[]string{"-mapper", "side.sh"}, 1, false, []string{"extra.txt in mapreduce_task_output_dir"}},
		"bad aggregate":         {[]string{"-mapper", "cat", "-reducer", "aggregate"}, 1, false, []string{`the key "a"`, "LongValueSum"}},
		"class":                 {[]string{"-mapper", "org.example.WordMapper"}, 2, false, []string{"org.example.WordMapper is a Java class"}},
		"libjars":               {[]string{"-libjars", "x.jar"}, 2, false, []string{"-libjars needs a JVM"}},
		"sequence files":        {[]string{"-inputformat", "SequenceFileAsTextInputFormat"}, 2, false, []string{"SequenceFileAsTextInputFormat", "JVM"}},
		"typed bytes":           {[]string{"-io", "typedbytes"}, 2, false, []string{"typedbytes", "JVM"}},
		"stray word":            {[]string{"-mapper", "python3", "raise.py"}, 2, false, []string{`"raise.py" belongs to no option`}},
		"missing conf":          {[]string{"-conf", "absent.xml"}, 2, false, []string{"-conf absent.xml"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			shell := harness.NewShell(t, files)
			log := stream(shell, c.args...).Want(c.status, c.want...).Stderr
			if retried := strings.Contains(log, "failed 4 times"); retried != c.retried || shell.Exists("out/part-*") {
				t.Errorf("retried %v, want %v and no parts:\n%s", retried, c.retried, log)
			}
		})
	}
}

func TestWhereWeDoBetterThanHadoop(t *testing.T) {
	comparator := "-Dmapreduce.job.output.key.comparator.class=org.apache.hadoop.mapred.lib.KeyFieldBasedComparator"
	many := strings.Repeat("0123456789\n", 400_000)
	files := map[string]string{
		"crlf.py":  "\ufeff#!/usr/bin/env python3\r\nprint('ran')\r\n",
		"crlf.sh":  "#!/bin/sh\r\nif true; then\r\n  echo ran\r\nfi\r\n",
		"job/m.sh": "ls | tr '\\n' ' '; echo\n",
		"a.txt":    "", "b.txt": "",
		"sum.awk": `BEGIN { FS = OFS = "\t" } { n[$1 OFS $2] += $3 } END { for (k in n) print k, n[k] }`,
	}
	for name, c := range map[string]struct {
		input string
		args  []string
		want  string
	}{
		"head on a large input":       {many, []string{"-mapper", "cat", "-reducer", "head -n 1"}, "0123456789\t\n"},
		"never reads":                 {many, []string{"-D", "mapred.map.tasks=1", "-mapper", "echo x"}, "x\t\n"},
		"writes before it reads":      {many, []string{"-D", "mapred.map.tasks=1", "-mapper", "sh -c 'yes | head -n 2000000; yes | head -n 2000000 >&2; cat'", "-reducer", "awk 'END { print NR }'"}, "2400000\t\n"},
		"CRLF in the first line":      {"x\n", []string{"-mapper", "./crlf.py"}, "ran\t\n"},
		"CRLF in a shell script":      {"x\n", []string{"-mapper", "crlf.sh"}, "ran\t\n"},
		"CRLF in a pipeline":          {"x\n", []string{"-mapper", `sh -c "./crlf.py | sort"`}, "ran\t\n"},
		"a script made on the way":    {"x\n", []string{"-mapper", `sh -c "echo cat > made.sh; sh made.sh"`}, "x\t\n"},
		"keyonlytext gives lines":     {"b\na\tx\n", []string{"-io", "keyonlytext", "-mapper", "cat", "-reducer", "cat"}, "a\tx\nb\n"},
		"a slow filter of its output": {"x\n", []string{"-mapper", "bash -c 'exec > >(sleep 3; cat); cat'"}, "x\t\n"},
		"a child floods stderr":       {"x\n", []string{"-mapper", "sh -c 'cat; yes >&2 &'"}, "x\t\n"},
		"combiner and short keys":     {"a c\n", []string{"-Dstream.num.map.output.key.fields=2", "-mapper", "cat", "-combiner", "cat", "-reducer", "cat"}, "a c\t\n"},
		"shipped under its name":      {"x\n", []string{"-mapper", "sh job/m.sh", "-file", "job/m.sh", "a.txt"}, "a.txt m.sh \t\n"},
		"forgotten -file":             {"x\n", []string{"-mapper", "sh job/m.sh"}, "job \t\n"},
		"second -files":               {"x\n", []string{"-files", "a.txt", "-mapper", "ls", "-files", "b.txt#c d"}, "a.txt\t\nc d\t\n"},
		"cmdenv with a space":         {"x\n", []string{"-cmdenv", "A=x $(y) 한", "-mapper", "printenv A"}, "x $(y) 한\t\n"},
		"no PYTHONUNBUFFERED":         {"x\n", []string{"-mapper", `sh -c "echo [$PYTHONUNBUFFERED]"`}, "[]\t\n"},
		"asked PYTHONUNBUFFERED":      {"x\n", []string{"-cmdenv", "PYTHONUNBUFFERED=2", "-mapper", "printenv PYTHONUNBUFFERED"}, "2\t\n"},
		"equal numbers tie":           {"07\tb\n7\ta\n7.0\tc\n", []string{comparator, "-Dstream.num.map.output.key.fields=2", "-Dmapred.text.key.comparator.options=-k1,1n -k2,2r", "-mapper", "cat"}, "7.0\tc\t\n07\tb\t\n7\ta\t\n"},
		"tied keys stay together":     {"1x\n1y\n1x\n", []string{comparator, "-Dmapred.text.key.comparator.options=-n", "-mapper", "cat"}, "1x\t\n1x\t\n1y\t\n"},
		"long field separator":        {"a::b::2\nc::d::1\n", []string{comparator, "-Dmap.output.key.field.separator=::", "-Dmapred.text.key.comparator.options=-k3,3", "-mapper", "cat"}, "c::d::1\t\na::b::2\t\n"},
		"combiner keeps its keys":     {"a\tz\t1\na\tb\t2\na\tz\t3\n", []string{"-Dstream.num.map.output.key.fields=2", "-mapper", "cat", "-combiner", "awk -f sum.awk"}, "a\tb\t2\na\tz\t4\n"},
		"identity on text":            {"x\ny\n", []string{"-mapper", "org.apache.hadoop.mapred.lib.IdentityMapper", "-reducer", "cat"}, "0\tx\n2\ty\n"},
		"parts in input order":        {"a\nbbbb\ncc\n", []string{"-inputformat", "org.apache.hadoop.mapred.lib.NLineInputFormat", "-reducer", "NONE", "-mapper", `sh -c 'echo $mapreduce_task_partition $(cut -f2)'`}, "0 a\t\n1 bbbb\t\n2 cc\t\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			shell := harness.NewShell(t, files)
			shell.Env = []string{"PYTHONUNBUFFERED=1"}
			shell.Write("in", c.input)
			stream(shell, c.args...).Want(0)
			wantText(t, shell.Read("out/part-*"), c.want)
		})
	}
}

func TestOutputThatWasNotWaitedForIsInTheRunsLog(t *testing.T) {
	t.Parallel()
	stream(harness.NewShell(t, map[string]string{"in": "x\n"}), "-mapper", "sh -c 'sleep 600 & cat'").Want(0, "WARN mapreduce.Job: map-0: the mapper left a child")
}

func TestEachSplitGetsAFreshFolder(t *testing.T) {
	shell := harness.NewShell(t, map[string]string{
		"in/a": "a\n", "in/b": "b\n", "in/c": "c\n", "side": "s\n",
		"m.sh": "set -e; mkdir work; tee -a $TMPDIR/t >> buffer; cat buffer $TMPDIR/t side; grep -q b buffer || rm side",
	})
	stream(shell, "-parallelism", "1", "-file", "m.sh", "side", "-mapper", "m.sh", "-reducer", "NONE").Want(0)
	wantText(t, strings.ReplaceAll(shell.Read("out/part-*"), "\t\n", ""), "aasbbsccs")
}

func TestWithNoScriptOffsetsSortAndHashAsNumbers(t *testing.T) {
	shell := harness.NewShell(t, map[string]string{"in": "a\nbbbbbb\ncc\ndddd\ne\n"})
	stream(shell, "-numReduceTasks", "2").Want(0)
	wantText(t, shell.Read("out/part-*"), "0\ta\n2\tbbbbbb\n12\tdddd\n"+"9\tcc\n17\te\n")
}

func TestSortedStreamingEqualsOneReducer(t *testing.T) {
	var input strings.Builder
	for i := range 6000 {
		fmt.Fprintf(&input, "LongValueSum:%d\t%d\n", i*7919%400, i%50)
	}
	secondary := []string{"-Dstream.num.map.output.key.fields=2", "-Dmapred.text.key.partitioner.options=-k1,1", "-partitioner", "org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner", "-reducer", "awk '!seen[$1]++'"}
	comparator := "-Dmapred.output.key.comparator.class=org.apache.hadoop.mapred.lib.KeyFieldBasedComparator"
	shell := harness.NewShell(t, map[string]string{"in": input.String()})
	for _, args := range [][]string{
		{"-reducer", "aggregate"},
		secondary,
		append(slices.Clone(secondary), comparator, "-Dmapred.text.key.comparator.options=-k1,1r -k2,2nr"),
	} {
		args = append(args, "-mapper", "cat", "-overwrite", "-Dmapreduce.job.maps=5")
		stream(shell, args...).Want(0)
		want := shell.Read("out/part-*")
		stream(shell, append(args, "-sorted", "-numReduceTasks", "4")...).Want(0)
		wantText(t, shell.Read("out/part-*"), want)
		if last := shell.Read("out/part-00003"); len(last) < len(want)/6 {
			t.Errorf("%q: the last part has %d of %d bytes", args, len(last), len(want))
		}
	}
	stream(shell, append(secondary, comparator, "-Dmapred.text.key.comparator.options=-k2,2", "-sorted", "-numReduceTasks", "4")...).Want(2, "could part keys")
}

func TestAHugeStderrKeepsItsHeadAndTail(t *testing.T) {
	shell := harness.NewShell(t, map[string]string{"in": "x\n"})
	stream(shell, "-D", "mapreduce.job.queuename=etl", "-D", "mapreduce.map.java.opts=-Xmx1g", "-mapper", "sh -c 'seq 1000000 >&2'").
		Want(0, "no effect here: mapreduce.job.queuename, mapreduce.map.java.opts\n")
	log := shell.Read("out/_logs/*/map-0.*.log")
	if !strings.HasPrefix(log, "1\n2\n") || !strings.HasSuffix(log, "\n1000000\n") || !strings.Contains(log, " bytes cut ...]\n") || len(log) > 1<<20+100 {
		t.Errorf("the log of %d bytes lacks its head, its tail or the mark between them", len(log))
	}
}

func TestSecretsReachScriptsAndNothingElse(t *testing.T) {
	shell := harness.NewShell(t, map[string]string{"in": "x\n"})
	shell.Env = []string{"AWS_SECRET_ACCESS_KEY=/hunter2-aws"}
	log := stream(shell, "-D", "db.password=hunter2-db", "-cmdenv", "API_TOKEN=hunter2-api", "-Dmapreduce.map.maxattempts=1",
		"-mapper", `sh -c 'echo $db_password $API_TOKEN | wc -c >&2; echo $db_password $API_TOKEN $AWS_SECRET_ACCESS_KEY >&2; exit 1'`).Want(1, "23\n", "****** ****** ******").Stderr
	if strings.Contains(log, "hunter2") || shell.Run(shell.Command("grep", "-r", "hunter2", "out")).Status != 1 {
		t.Errorf("a secret is in the output folder or the log:\n%s", log)
	}
}

func TestNoDescendantOutlivesItsTask(t *testing.T) {
	const leaves = "sleep 600 & echo $! >> $PIDS; setsid sleep 600 >/dev/null 2>&1 & echo $! >> $PIDS\n"
	for name, c := range map[string]struct {
		script string
		stop   func(coordinator *os.Process, task int)
	}{
		"the script exits":          {leaves + "echo $PPID > $TASK", nil},
		"the coordinator is killed": {leaves + "echo $PPID > $TASK; sleep 600", func(coordinator *os.Process, _ int) { must(0, coordinator.Kill()) }},
		"Ctrl-C, while another group holds its output": {"setsid sleep 600 & echo $! >> $PIDS; echo $PPID > $TASK; sleep 600", func(coordinator *os.Process, _ int) {
			must(0, coordinator.Signal(syscall.SIGINT))
		}},
		"both are killed": {"sleep 600 & echo $! $$ >> $PIDS; echo $PPID > $TASK; wait", func(coordinator *os.Process, task int) {
			must(0, coordinator.Signal(syscall.SIGSTOP))
			must(0, syscall.Kill(task, syscall.SIGKILL))
			must(0, coordinator.Kill())
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			shell := harness.NewShell(t, map[string]string{"in": "x\n", "m.sh": c.script})
			shell.Env = []string{"PIDS=" + shell.Path("pids"), "TASK=" + shell.Path("task"), "TMPDIR=" + t.TempDir()}
			command := shell.Command(harness.Program("coordinator"), streamArgs("-mapper", "m.sh")...)
			must(0, command.Start())
			eventually(t, "the script to start", func() bool { return shell.Exists("task") && strings.HasSuffix(shell.Read("task"), "\n") })
			if c.stop != nil {
				c.stop(command.Process, must(strconv.Atoi(strings.TrimSpace(shell.Read("task")))))
			}
			if err := command.Wait(); (err != nil) != (c.stop != nil) {
				t.Fatalf("the coordinator ended with %v", err)
			}
			for pid := range strings.FieldsSeq(shell.Read("pids") + shell.Read("task")) {
				eventually(t, "process "+pid+" to end", func() bool {
					state := shell.Run(shell.Command("ps", "-o", "stat=", "-p", pid)).Stdout
					return state == "" || strings.HasPrefix(state, "Z")
				})
			}
		})
	}
}

func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}
