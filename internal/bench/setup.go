package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/bmatcuk/doublestar/v4"
)

const noPeers = "none"

// bench is a folder that is ready for workloads. Commands run in it, and name
// their files relative to it, so that no path needs quoting.
type bench struct {
	options
	// programs are kubereduce and then the peers that were asked for and found.
	programs []program
	env      []string
}

func setUp(ctx context.Context, o options) (b *bench, err error) {
	b = &bench{options: o, programs: []program{kubereduce}}
	for _, path := range []*string{&b.dir, &b.disk, &b.coordinator, &b.hadoopJars} {
		if *path == "" {
			continue
		}
		if *path, err = filepath.Abs(*path); err != nil {
			return nil, err
		}
	}
	if err := errors.Join(b.findPeers(), os.MkdirAll(b.path("bin"), 0o755)); err != nil {
		return nil, err
	}
	b.env = []string{"LC_ALL=C", "PYTHONUNBUFFERED=", "PATH=" + b.path("bin") + ":" + os.Getenv("PATH")}
	if err := b.install(ctx); err != nil {
		return nil, err
	}
	if b.verbose {
		log.Printf("cd %s && export %s", shellescape.Quote(b.dir), shellescape.QuoteCommand(b.env))
	}
	return b, nil
}

func (b *bench) path(names ...string) string { return filepath.Join(b.dir, filepath.Join(names...)) }

func (b *bench) findPeers() error {
	for name := range strings.SplitSeq(b.peers, ",") {
		var missing error
		switch program(name) {
		case noPeers:
			continue
		case duckdb:
			_, missing = exec.LookPath("duckdb")
		case coreutils:
			_, missing = exec.LookPath("sort")
		case hadoop:
			if _, missing = exec.LookPath("javac"); b.hadoopJars == "" {
				missing = errors.New("-hadoop-jars is not set")
			}
		default:
			return fmt.Errorf("-peers names %q; the peers are %s, %s and %s", name, duckdb, coreutils, hadoop)
		}
		if missing != nil {
			log.Printf("Leaving out %s: %v", name, missing)
		} else if !slices.Contains(b.programs, program(name)) {
			b.programs = append(b.programs, program(name))
		}
	}
	return nil
}

// install puts the programs and scripts where the workloads' commands expect them.
func (b *bench) install(ctx context.Context) error {
	root, err := output(exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}"))
	if err != nil {
		return err
	}
	// A version manager's shim would add its own start-up to every script.
	python, err := output(exec.CommandContext(ctx, "python3", "-c", "import sys; print(sys.executable)"))
	if err == nil {
		python, err = filepath.EvalSymlinks(python)
	}
	if err != nil {
		return err
	}

	build := exec.CommandContext(ctx, "go", "build", "-o", b.path("built")+"/", "./internal/bench/meter", "./internal/bench/jobs")
	if build.Dir = root; b.coordinator == "" {
		build.Args = append(build.Args, "./cmd/coordinator")
		b.coordinator = b.path("built", "coordinator")
	}
	if _, err := output(build); err != nil {
		return err
	}
	if err := errors.Join(b.link("bin/coordinator", b.coordinator), b.link("bin/python3", python),
		b.link("scripts", filepath.Join(root, "internal/bench/scripts"))); err != nil {
		return err
	}

	if slices.Contains(b.programs, hadoop) {
		return b.compileHadoopJobs(ctx)
	}
	return nil
}

// compileHadoopJobs picks the few jars that Hadoop needs, since all of Spark's would slow its start by half.
func (b *bench) compileHadoopJobs(ctx context.Context) error {
	jars, _ := doublestar.Glob(os.DirFS(b.hadoopJars), "{hadoop-client,slf4j-api,jcl-over-slf4j}-*.jar")
	if len(jars) == 0 {
		return fmt.Errorf("-hadoop-jars: %s holds none of Hadoop's jars", b.hadoopJars)
	}
	for i, jar := range jars {
		jars[i] = filepath.Join(b.hadoopJars, jar)
	}
	classPath := strings.Join(append(jars, b.path("built")), ":")
	b.env = append(b.env, "CLASSPATH="+classPath)
	_, err := output(exec.CommandContext(ctx, "javac", "-proc:none", "-cp", classPath, "-d", b.path("built"), b.path("scripts/HadoopJobs.java")))
	return err
}

// link makes a symbolic link, which may replace a link but nothing else.
func (b *bench) link(name, target string) error {
	if _, err := os.Readlink(b.path(name)); err == nil {
		_ = os.Remove(b.path(name)) // if this fails, so does Symlink
	}
	return os.Symlink(target, b.path(name))
}

// output runs a command to its end, and returns its stdout or an error with the end of its stderr.
func output(command *exec.Cmd) (string, error) {
	stdout, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %w\n%s", command, err, exit.Stderr[max(0, len(exit.Stderr)-4000):])
	}
	return strings.TrimSpace(string(stdout)), err
}
