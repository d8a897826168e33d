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
)

// usage is what the meter reports. Largest and Tree are peaks of resident bytes.
type usage struct {
	Time          time.Duration
	Largest, Tree int64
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
	env         []string
}

func (s site) out() string { return filepath.Join(s.scratch, "out") }
func (s site) tmp() string { return filepath.Join(s.scratch, "tmp") }

// contest gives a workload its input and a place to run, and runs it.
func (b *bench) contest(ctx context.Context, w workload) (r result, err error) {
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
	r, err = b.takeTurns(ctx, w, at)
	r.inputBytes = size
	if err != nil {
		return r, err
	}
	return r, b.clear(at)
}

// takeTurns alternates the contestants, so that a noisy spell falls on all of them, and checks every answer.
func (b *bench) takeTurns(ctx context.Context, w workload, at site) (result, error) {
	judge := judge{order: w.order}
	turn := func(p program, command string, first bool) (usage, error) {
		command = at.fill(command)
		if b.verbose && first {
			log.Printf("# %s, %s\nrm -rf %s; mkdir -p %[3]s %s; export TMPDIR=%s; %s", w.name, p, at.out(), at.tmp(), shellescape.Quote(b.path(at.tmp())), command)
		}
		used, err := b.measure(ctx, command, at, w.sumMemory)
		if err != nil {
			return used, err
		}
		return used, judge.check(p, b.path(at.out()))
	}
	if w.reference != "" && b.runs > 0 {
		if _, err := turn(reference, w.reference, true); err != nil {
			return result{}, err
		}
	}

	samples := map[program][]usage{}
	for round := range b.runs {
		for _, p := range b.programs {
			if command, ok := w.commands[p]; ok {
				used, err := turn(p, command, round == 0)
				if err != nil {
					return result{}, err
				}
				samples[p] = append(samples[p], used)
			}
		}
	}
	r := result{usage: map[program]usage{}, checked: w.reference != "" || len(samples) > 1}
	for p, runs := range samples {
		r.usage[p] = summarize(runs)
	}
	return r, nil
}

func (s site) fill(command string) string {
	return strings.NewReplacer("{in}", s.in, "{out}", s.out(), "{cores}", strconv.Itoa(runtime.GOMAXPROCS(0))).Replace(command)
}

// clear empties the folders for output and temporary files.
func (b *bench) clear(at site) error {
	return errors.Join(os.RemoveAll(b.path(at.out())), os.RemoveAll(b.path(at.tmp())),
		os.MkdirAll(b.path(at.out()), 0o755), os.MkdirAll(b.path(at.tmp()), 0o755))
}

func (b *bench) measure(ctx context.Context, command string, at site, sumMemory bool) (used usage, err error) {
	if err := b.clear(at); err != nil {
		return used, err
	}
	meter := exec.CommandContext(ctx, b.path("built", "meter"), fmt.Sprint("-tree=", sumMemory), "bash", "-o", "pipefail", "-c", command)
	meter.Dir = b.dir
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "MR_") })
	meter.Env = slices.Concat(inherited, b.env, at.env, []string{"TMPDIR=" + b.path(at.tmp())})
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
	summary.Time = (runs[(len(runs)-1)/2].Time + runs[len(runs)/2].Time) / 2
	for _, run := range runs {
		summary.Largest = max(summary.Largest, run.Largest)
		// Samples can miss a peak that the kernel's own figure has.
		summary.Tree = max(summary.Tree, run.Tree, run.Largest)
	}
	return summary
}
