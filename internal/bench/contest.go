package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/kubereduce/kubereduce/internal/protocol"
)

// usage is what one run took. The meter fills the exported fields, of which Largest and Tree are peaks of resident bytes.
type usage struct {
	Time          time.Duration
	Largest, Tree int64

	// requests and attempts are known only for a run in a bucket.
	requests int
	attempts []protocol.Attempt
}

// result is how a workload went.
type result struct {
	inputBytes int64
	// usage holds each contestant's median time and highest peaks.
	usage map[program]usage
	// checked says that something besides kubereduce gave the answer.
	checked bool
}

// site is where a workload runs. Its paths are relative to the benchmark's folder.
type site struct {
	in, scratch string
	// bucket, if set, is where kubereduce reads and writes.
	bucket *bucket
}

func (s site) out() string { return filepath.Join(s.scratch, "out") }
func (s site) tmp() string { return filepath.Join(s.scratch, "tmp") }

// contest gives a workload its input and a place to run, and runs it.
func (b *bench) contest(ctx context.Context, w workload) (r result, err error) {
	if _, err := exec.LookPath("minio"); w.inBucket && err != nil {
		return r, errNoMinIO
	}
	home := "."
	if w.onDisk {
		folder, err := os.MkdirTemp(b.disk, "kubereduce-bench-")
		if err != nil {
			return r, err
		}
		defer os.RemoveAll(folder)
		home = "disk"
		if err := b.link(home, folder); err != nil {
			return r, err
		}
		defer os.Remove(b.path(home))
	}
	in := w.input.scaled(b.scale)
	at := site{in: filepath.Join(home, "inputs", in.fileName(b.seed)), scratch: filepath.Join(home, "scratch")}
	size, err := in.provide(ctx, b.path(at.in), b.seed)
	if err != nil {
		return r, err
	}
	if w.inBucket {
		if at.bucket, err = b.startBucket(ctx, at); err != nil {
			return r, err
		}
		defer at.bucket.stop()
	}
	r, err = b.takeTurns(ctx, w, at)
	r.inputBytes = size
	if err != nil {
		return r, err
	}
	return r, b.clear(at)
}

// takeTurns alternates the contestants, so that a noisy spell falls on all of them, and checks every answer.
func (b *bench) takeTurns(ctx context.Context, w workload, at site) (result, error) {
	contestants := slices.DeleteFunc(slices.Clone(b.programs), func(p program) bool { return w.commands[p] == "" })
	r := result{usage: map[program]usage{}, checked: len(contestants) > 1}
	judge := &judge{order: w.order}
	if !r.checked && w.reference != "" && b.peers != noPeers && b.runs > 0 {
		r.checked = true
		if _, err := b.turn(ctx, w, reference, w.reference, at, judge); err != nil {
			return r, err
		}
	}

	samples := map[program][]usage{}
	for round := range b.runs {
		for _, p := range contestants {
			if b.verbose && round == 0 {
				b.show(w, p, at)
			}
			used, err := b.turn(ctx, w, p, w.commands[p], at, judge)
			if err != nil {
				return r, err
			}
			samples[p] = append(samples[p], used)
			r.usage[p] = summarize(samples[p])
		}
	}
	return r, nil
}

// show prints a contestant's command, ready to paste.
func (b *bench) show(w workload, p program, at site) {
	command := at.fill(w.commands[p])
	log.Printf("# %s, %s", w.name, p)
	if w.inBucket {
		// Pasted without this server's endpoint, it would go to the real S3.
		log.Printf("# on a MinIO that ends with the workload: %s", command)
		return
	}
	log.Printf("rm -rf %s; mkdir -p %[1]s %s; export TMPDIR=%s; %s", at.out(), at.tmp(), shellescape.Quote(b.path(at.tmp())), command)
}

func (b *bench) turn(ctx context.Context, w workload, p program, command string, at site, judge *judge) (used usage, err error) {
	if err := b.clear(at); err != nil {
		return used, err
	}
	measure := func(env ...string) (usage, error) { return b.measure(ctx, at, command, w.sumMemory, env) }
	if at.bucket != nil && p == kubereduce {
		used, err = at.bucket.observe(measure)
	} else {
		used, err = measure()
	}
	if err != nil {
		return used, err
	}
	return used, judge.check(p, b.path(at.out()))
}

func (s site) fill(command string) string {
	return strings.NewReplacer("{in}", s.in, "{out}", s.out(), "{cores}", strconv.Itoa(runtime.GOMAXPROCS(0))).Replace(command)
}

// clear empties the folders for output and temporary files.
func (b *bench) clear(at site) error {
	return errors.Join(os.RemoveAll(b.path(at.out())), os.RemoveAll(b.path(at.tmp())),
		os.MkdirAll(b.path(at.out()), 0o755), os.MkdirAll(b.path(at.tmp()), 0o755))
}

func (b *bench) measure(ctx context.Context, at site, command string, sumMemory bool, env []string) (used usage, err error) {
	meter := exec.CommandContext(ctx, b.path("built", "meter"), fmt.Sprint("-tree=", sumMemory), "bash", "-o", "pipefail", "-c", at.fill(command))
	meter.Dir = b.dir
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "MR_") })
	meter.Env = slices.Concat(inherited, b.env, env, []string{"TMPDIR=" + b.path(at.tmp())})
	meter.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	meter.Cancel = func() error { return syscall.Kill(-meter.Process.Pid, syscall.SIGTERM) }
	report, err := output(meter)
	if err != nil {
		return used, err
	}
	err = json.Unmarshal([]byte(report), &used)
	return used, err
}

func summarize(runs []usage) (summary usage) {
	slices.SortFunc(runs, func(a, b usage) int { return cmp.Compare(a.Time, b.Time) })
	summary = runs[len(runs)/2]
	summary.Time = (runs[(len(runs)-1)/2].Time + runs[len(runs)/2].Time) / 2
	for _, run := range runs {
		summary.Largest = max(summary.Largest, run.Largest)
		// Samples can miss a peak that the kernel's own figure has.
		summary.Tree = max(summary.Tree, run.Tree, run.Largest)
	}
	return summary
}
