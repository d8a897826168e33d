package e2e

import (
	"strings"
	"testing"

	"github.com/kubereduce/kubereduce/internal/e2e/harness"
	"github.com/kubereduce/kubereduce/internal/store/storetest"
)

func TestSlipsAreToldTheirCause(t *testing.T) {
	shell := harness.NewShell(t, map[string]string{"in": flights, "main.go": "package main\n"})
	const streaming = "run|streaming|-input|in|-output|out|"
	for line, want := range map[string]string{
		"run|wordcount|in|s3:/bkt/out":                                "write s3://bkt/out",
		"run|wordcount|GS:/bkt/in|out":                                "write gs://bkt/in",
		"run|wordcount|in|hdfs:/out":                                  "hdfs:// is not supported",
		"run|wordcount|in|out|-task|main.go":                          "go build -o job .",
		"run|wordcount|in|out|-Dmapreduce.job.reduces=-1":             `option mapreduce.job.reduces is "-1"`,
		"run|wordcount|in|out|-numReduceTasks|-1":                     `-numReduceTasks is "-1"`,
		"run|wordcount|in|out|-conf|in":                               "not Hadoop's XML",
		"run|wordcount|in|out|-require|":                              "-require was given an empty value",
		"run|wordcount|in|out|—overwrite":                             "-overwrite is written with a typographic dash",
		"run|delaycount|in|out|-DworkType=arrival|-Dcolumn.delay=4":   "no option column.delay",
		"run|streaming|hadoop-streaming-3.4.jar|-input|in|-output|on": "leave out hadoop-streaming-3.4.jar",
		streaming + "–mapper|cat":                                     "-mapper is written with a typographic dash",
		streaming + "-file|in|–mapper|cat":                            "typographic dash",
		streaming + " |-mapper|cat":                                   "backslash",
		streaming + " -mapper|cat":                                    "backslash",
	} {
		shell.Coordinator(strings.Split(line, "|")...).Want(2, want)
	}
	stream(shell, "-dry-run", "-mapper", "cat", "-mapper", "wc", "-memory", "1Gi", "-memory", "2Gi", "-Dmapred.text.key.comparator.options=-n",
		"-Dnum.key.fields.for.partition=1", "-Dmapred.output.compression.codec=gzip").
		Want(0, "-mapper takes one value, so only the first counts", "-memory takes one value, so only the last counts",
			"keycomparator.options has no effect without -D", "for.partition has no effect without -D", "compress.codec has no effect without -D")

	// An empty frame whose window is 1 GiB.
	shell.Write("long.zst", "\x28\xb5\x2f\xfd\x00\xa0\x01\x00\x00")
	shell.Coordinator("run", "wordcount", "long.zst", "out").Want(1, "window above the limit of 512 MiB")
}

func TestEveryRequirementMustHold(t *testing.T) {
	shell := harness.NewShell(t, map[string]string{"in": flights})
	run := func(args ...string) harness.Result {
		return shell.Coordinator(append([]string{"run", "delaycount", "-DworkType=arrival", "in", "out"}, args...)...)
	}
	run("-require", `counter("DELAY") > 1`, "-require", "true").Want(1, `counter("DELAY") = 1`)
	run("-require", "true", "-require", `counter("NOT_AVAILABL") < 5`).Want(1, `did you mean counter("DelayTimeStatus", "NOT_AVAILABLE")?`)
	shell.Env = []string{"MR_REQUIRE=counter('DELAY') > 1 or\n  counter('EARLY') == 1\n"}
	run().Want(0, "-require holds")
}

func TestReplaySaysWhatACorrectionReplaces(t *testing.T) {
	shell := harness.NewShell(t, map[string]string{"in": "a\n", "src/m.sh": "exit 3", "fixed.sh": "cat"})
	stream(shell, "-mapper", "sh src/m.sh", "-Dmapreduce.map.maxattempts=1").Want(1)
	replay := func(args ...string) harness.Result {
		return shell.Coordinator(append([]string{"replay", "out", "map-0"}, args...)...)
	}
	replay("-file", "fixed.sh").Want(1, "fixed.sh replaces none of the run's files", "fixed.sh#src/m.sh")
	replay("-files", "fixed.sh#src/m.sh").Want(0, "Replacing the run's src/m.sh")
	shell.Write("src/m.sh", "cat")
	replay("-file", "src/m.sh").Want(0, "Replacing the run's src/m.sh")
	replay("-file", "src/m.sh", "-mapper", "sh m.sh").Want(0)
}

func TestAnEmptyFolderIsAnEmptyInputOnEveryStore(t *testing.T) {
	for name, start := range storetest.Kinds {
		t.Run(name, func(t *testing.T) {
			server, shell := start(t), harness.NewShell(t, nil)
			shell.Env = server.Env()
			if absent := server.Root; !absent.IsLocal() {
				absent.Bucket, absent.Key = "absent", ""
				shell.Coordinator("fs", "-mkdir", absent.String()).Want(2, "absent")
			}
			if name != "gofakes3" { // It cannot hold an empty folder.
				empty := server.Root.Join("empty").String()
				shell.Coordinator("fs", "-mkdir", empty).Want(0)
				shell.Coordinator("run", "wordcount", empty, "out").Want(0, "Map input records=0")
			}
		})
	}
}

func TestHadoopsOtherFileCommands(t *testing.T) {
	shell := harness.NewShell(t, map[string]string{"o/part-0": "a\n", "o/part-1": "b\n", "o/_logs/x": "log", "p/large": strings.Repeat("x", 1536)})
	fs := func(line string) harness.Result { return shell.Coordinator(strings.Fields("fs " + line)...) }
	fs("-ls -h p").Want(0, " 1.5 KiB ")
	fs("-rm -r -h o").Want(0, "Usage:")
	fs("-getmerge o all").Want(0)
	wantText(t, shell.Read("all"), "a\nb\n")
	fs("-getmerge p all").Want(1, "add -f")
	fs("-getmerge -f o o/part-0").Want(2, "one of the files to merge")
	fs("-rm -rf o absent").Want(0, "Deleted o")
	fs("-rmr p").Want(0, "Deleted p")
}
