package input

import (
	"bytes"
	"context"
	"slices"

	"github.com/kubereduce/kubereduce/internal/compress"
	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/parallel"
	"github.com/kubereduce/kubereduce/internal/store"
)

// MaxSplits limits a job's splits, and so its files.
const MaxSplits = 1_000_000

var errTooManySplits = failure.Usage.Errorf("the input makes more than %d splits, which is the limit; use fewer files or larger splits", MaxSplits)

// Splits cuts files into splits. They depend on nothing but the files and the
// format; memory only bounds the lines that NLine input has to count.
func (f Format) Splits(ctx context.Context, s store.Store, files []store.Object, memory int64) ([]Split, error) {
	var total int64
	for _, file := range files {
		total += file.Size
	}
	size := max(f.minSplit, min(total/int64(f.maps), blockSize, f.maxSplit))

	var splits []Split
	var err error
	if f.Class == NLineFormat {
		splits, err = f.splitByLines(ctx, s, files, memory)
	} else {
		splits, err = f.splitBySize(ctx, s, files, size)
	}
	for i := range splits {
		splits[i].Number = i
	}
	return splits, err
}

func (f Format) splitBySize(ctx context.Context, s store.Store, files []store.Object, size int64) ([]Split, error) {
	tooLong := func(length int64) bool { return float64(length)/float64(size) > 1.1 }

	divisible, err := parallel.Map(ctx, parallel.Requests, files, func(ctx context.Context, file store.Object) (bool, error) {
		if !tooLong(file.Size) {
			return false, nil
		}
		return f.canDivide(ctx, s, file)
	})
	if err != nil {
		return nil, err
	}

	splits := make([]Split, 0, len(files))
	for i, file := range files {
		var start int64
		for ; divisible[i] && tooLong(file.Size-start) && len(splits) < MaxSplits; start += size {
			splits = append(splits, Split{File: file, Start: start, Length: size})
		}
		if len(splits) == MaxSplits {
			return nil, errTooManySplits
		}
		splits = append(splits, Split{File: file, Start: start, Length: file.Size - start})
	}
	return splits, nil
}

// canDivide reports whether a record's start can be found from the middle of a file.
func (f Format) canDivide(ctx context.Context, s store.Store, file store.Object) (bool, error) {
	if compress.ForFile(file) != nil || overlapsItself(f.delimiter) {
		return false, nil
	}
	if !f.decodeUTF16 {
		return true, nil
	}
	head, err := store.ReadAll(ctx, s, file, 0, min(file.Size, 2))
	return !isUTF16(head), err
}

func overlapsItself(delimiter []byte) bool {
	for shift := 1; shift < len(delimiter); shift++ {
		if bytes.HasPrefix(delimiter, delimiter[shift:]) {
			return true
		}
	}
	return false
}

// Whole returns one split for each file.
func Whole(files []store.Object) []Split {
	splits := make([]Split, len(files))
	for i, file := range files {
		splits[i] = Split{Number: i, File: file, Length: file.Size}
	}
	return splits
}

func (f Format) splitByLines(ctx context.Context, s store.Store, files []store.Object, memory int64) ([]Split, error) {
	reader := NewReader(ctx, s, f, Whole(files), memory, new(int64))
	defer reader.Close()

	var splits []Split
	for reader.NextSplit() {
		first := len(splits)
		for _, ok := reader.Next(); ok; _, ok = reader.Next() {
			if len(splits) == first || splits[len(splits)-1].Lines == f.linesPerSplit {
				if len(splits) == MaxSplits {
					return nil, errTooManySplits
				}
				splits = append(splits, Split{File: reader.Split().File, Start: reader.Offset()})
			}
			last := &splits[len(splits)-1]
			last.Lines++
			last.Length = reader.base + int64(reader.next) - last.Start
		}
	}
	return slices.Clip(splits), reader.Err()
}
