package main

import (
	"bufio"
	"bytes"
	"fmt"
	"hash/maphash"
	"io"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/gzip"
)

// order is what a workload demands of the order of its lines, with the parts joined.
type order int

const (
	anyOrder order = iota
	// sameOrder is the order of the other contestants.
	sameOrder
	byteOrder
)

// judge compares the answers to one workload.
type judge struct {
	order order
	first program
	want  answer
}

func (j *judge) check(p program, folder string) error {
	got, err := readAnswer(folder)
	if j.first == "" {
		j.first, j.want = p, got
	}
	switch {
	case err != nil:
		return err
	case got.lines == 0:
		return fmt.Errorf("WRONG ANSWER: %s wrote no lines in %s", p, folder)
	case got.lines != j.want.lines || got.content != j.want.content:
		return fmt.Errorf("WRONG ANSWER: the %d lines from %s, in %s, differ from the %d from %s", got.lines, p, folder, j.want.lines, j.first)
	case j.order == sameOrder && got.sequence != j.want.sequence:
		return fmt.Errorf("WRONG ANSWER: %s, in %s, and %s put the lines in different orders", p, folder, j.first)
	case j.order == byteOrder && got.unsorted && p != reference:
		return fmt.Errorf("WRONG ANSWER: the lines from %s, in %s, are not sorted", p, folder)
	}
	return nil
}

// answer is a digest of a folder's parts.
type answer struct {
	lines int
	// content ignores the order of the lines, and sequence does not.
	content, sequence uint64
	unsorted          bool
	last              []byte
}

var hashSeed = maphash.MakeSeed()

func readAnswer(folder string) (a answer, err error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return a, err
	}
	for _, entry := range entries {
		if isPart, _ := filepath.Match("part*", entry.Name()); isPart {
			if err := a.addPart(filepath.Join(folder, entry.Name())); err != nil {
				return a, fmt.Errorf("reading %s: %w", entry.Name(), err)
			}
		}
	}
	return a, nil
}

func (a *answer) addPart(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var text io.Reader = file
	if filepath.Ext(path) == ".gz" {
		if text, err = gzip.NewReader(file); err != nil {
			return err
		}
	}
	for lines := bufio.NewReaderSize(text, 256<<10); ; {
		line, err := lines.ReadSlice('\n')
		if len(line) > 0 {
			a.addLine(line)
		}
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (a *answer) addLine(line []byte) {
	hash := maphash.Bytes(hashSeed, line)
	a.lines++
	a.content += hash
	a.sequence = maphash.Comparable(hashSeed, [2]uint64{a.sequence, hash})
	line = bytes.TrimSuffix(line, []byte("\n"))
	a.unsorted = a.unsorted || bytes.Compare(a.last, line) > 0
	a.last = append(a.last[:0], line...)
}
