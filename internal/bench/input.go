package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
)

// input describes generated text.
type input struct {
	name, header string
	lines        int
	shape        shape
	// fixed ignores the scale.
	fixed bool
	// files, if set, spreads the lines over a folder of that many files.
	files int
	// compressor is gzip, bzip2 or empty.
	compressor string
}

// shape prepares to generate a number of lines. The function that it returns appends line i, without its ending.
type shape func(random *rand.Rand, lines int) func(dst []byte, i int) []byte

var (
	flights    = input{name: "flights", lines: 7_009_728, shape: expoRows, header: expoHeader}
	words      = input{name: "words", lines: 4_800_000, shape: zipfText(770_000, 0)}
	fewerWords = words.scaled(0.154)
	fiveLines  = input{name: "words", lines: 5, shape: words.shape, fixed: true}
	records    = input{name: "records", lines: 10_000_000, shape: randomRecords}
	urls       = input{name: "urls", lines: 8_000_000, shape: urlLines}

	quotedFlights = input{name: "quoted-flights", lines: 1_200_000, shape: btsRows, header: btsHeader()}
	scores        = input{name: "scores", lines: 5_000_000, shape: scoreLines}
	longWords     = input{name: "long-words", lines: 1_000_000, shape: zipfText(770_000, 24)}
	distinctWords = input{name: "distinct-words", lines: 1_500_000, shape: randomWords}
	oneKey        = input{name: "one-key", lines: 50_000_000, shape: oneKeyRecords}
	distinctKeys  = input{name: "distinct-keys", lines: 50_000_000, shape: randomLines}
)

func (in input) scaled(factor float64) input {
	if in.fixed {
		return in
	}
	in.lines = max(100, int(float64(in.lines)*factor))
	if in.files > 0 {
		in.files = max(2, int(float64(in.files)*factor))
	}
	return in
}

func (in input) compressed(compressor string) input {
	in.compressor = compressor
	return in
}

func (in input) inFiles(n int) input {
	in.files = n
	return in
}

func (in input) fileName(seed uint64) string {
	name := fmt.Sprintf("%s-%d-seed%d", in.name, in.lines, seed)
	if in.files > 0 {
		return fmt.Sprintf("%s-in-%d", name, in.files)
	}
	return name + ".txt" + map[string]string{"gzip": ".gz", "bzip2": ".bz2"}[in.compressor]
}

// provide generates the input unless it is there already, and returns its size.
func (in input) provide(ctx context.Context, path string, seed uint64) (size int64, err error) {
	if _, err := os.Stat(path); err != nil {
		log.Printf("Writing %s", path)
		partial := path + ".partial"
		defer os.RemoveAll(partial)
		if err := in.generate(ctx, partial, seed); err != nil {
			return 0, err
		}
		if err := os.Rename(partial, path); err != nil {
			return 0, err
		}
	}
	err = filepath.Walk(path, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			size += info.Size()
		}
		return err
	})
	return size, err
}

func (in input) generate(ctx context.Context, path string, seed uint64) error {
	line := in.shape(rand.New(rand.NewPCG(seed, 0)), in.lines)
	text := bufio.NewWriterSize(nil, 1<<20)
	files := max(1, in.files)
	for n := range files {
		name := path
		if in.files > 0 {
			name = filepath.Join(path, fmt.Sprintf("%05d.txt", n))
		}
		err := in.writeFile(ctx, name, func(w io.Writer) error {
			text.Reset(w)
			_, err := text.WriteString(in.header)
			var buffer []byte
			for i := n * in.lines / files; i < (n+1)*in.lines/files && err == nil && ctx.Err() == nil; i++ {
				buffer = append(line(buffer[:0], i), '\n')
				_, err = text.Write(buffer)
			}
			return errors.Join(text.Flush(), ctx.Err())
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// writeFile compresses with the usual programs, since their streams are what users bring.
func (in input) writeFile(ctx context.Context, path string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if in.compressor == "" {
		return errors.Join(write(file), file.Close())
	}
	compressor := exec.CommandContext(ctx, in.compressor)
	compressor.Stdout, compressor.Stderr = file, os.Stderr
	pipe, err := compressor.StdinPipe()
	if err == nil {
		err = compressor.Start()
	}
	if err != nil {
		return err
	}
	return errors.Join(write(pipe), pipe.Close(), compressor.Wait())
}
