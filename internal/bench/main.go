// Bench times kubereduce beside its peers on seeded inputs, checks that their
// answers agree, and prints the figures as Markdown.
//
//	go run ./internal/bench -run headline -dir /dev/shm/bench
//
// Peers that are not installed are left out. DuckDB and MinIO are found on PATH.
// Hadoop needs a JDK, and -hadoop-jars naming the jars folder of pyspark.
// Inputs are kept by name, size and seed, so delete them after changing a shape.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
)

type options struct {
	run, dir, disk, peers, coordinator, hadoopJars string

	scale         float64
	seed          uint64
	runs          int
	list, verbose bool
}

func main() {
	var o options
	flag.StringVar(&o.run, "run", "", "run only the workloads whose names match this `regexp`")
	flag.Float64Var(&o.scale, "scale", 1, "multiply the size of each input by this `factor`")
	flag.Uint64Var(&o.seed, "seed", 1, "the seed of the inputs")
	flag.IntVar(&o.runs, "runs", 3, "how often to run each program; 0 only writes the inputs")
	flag.StringVar(&o.dir, "dir", filepath.Join(os.TempDir(), "kubereduce-bench"), "the `folder` for inputs, which are kept, and for outputs and temporary files")
	flag.StringVar(&o.disk, "disk", "/var/tmp", "the `folder` for workloads too large for tmpfs; their files are deleted")
	flag.StringVar(&o.peers, "peers", "duckdb,coreutils,hadoop", "a comma `list` of the peers to run; with none, answers are not compared")
	flag.StringVar(&o.coordinator, "coordinator", "", "the `program` to time, in place of one built from this tree")
	flag.StringVar(&o.hadoopJars, "hadoop-jars", os.Getenv("HADOOP_JARS"), "the `folder` of Hadoop's jars, or $HADOOP_JARS")
	flag.BoolVar(&o.list, "list", false, "list the workloads and stop")
	flag.BoolVar(&o.verbose, "v", false, "print each command, ready to paste")
	flag.Parse()
	log.SetFlags(0)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, o, slices.Concat(headline, width, storage, scale), os.Stdout)
	stop()
	if err != nil {
		log.Fatal("FAILED: ", err)
	}
}

func run(ctx context.Context, o options, all []workload, out io.Writer) error {
	if o.scale <= 0 || o.runs < 0 {
		return fmt.Errorf("-scale is %v and -runs is %d, but they must be above 0 and at least 0", o.scale, o.runs)
	}
	chosen, err := choose(all, o.run)
	if err != nil {
		return err
	}
	if o.list {
		for _, w := range chosen {
			fmt.Fprintln(out, w.name)
		}
		return nil
	}

	b, err := setUp(ctx, o)
	if err != nil {
		return err
	}
	table := newTable(out, b)
	for _, w := range chosen {
		result, err := b.contest(ctx, w)
		if errors.Is(err, errNoMinIO) {
			log.Printf("Leaving out %s: %v", w.name, err)
			continue
		}
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		table.add(w, result)
	}
	return nil
}

func choose(all []workload, pattern string) ([]workload, error) {
	wanted, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("-run: %w", err)
	}
	chosen := slices.DeleteFunc(slices.Clone(all), func(w workload) bool { return !wanted.MatchString(w.name) })
	if len(chosen) == 0 {
		return nil, fmt.Errorf("no workload matches %q; see -list", pattern)
	}
	return chosen, nil
}
