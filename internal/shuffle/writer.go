package shuffle

import (
	"io"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/overlap"
)

// smallBuffer suits a job of a few runs: memory that is touched for the first
// time is slow, and a somewhat wider merge costs less.
const smallBuffer = 80 << 20

// Combiner rewrites the records of one partition of a spill. What it emits is
// sorted again, so it may come in any order.
type Combiner func(in *Records, emit func(key, value []byte)) error

// WriterOptions configure a Writer.
type WriterOptions struct {
	// Memory is the task's whole budget, and Buffer the part of it for sorting.
	Memory, Buffer int64
	Partitions     int
	// SmallRuns is how many of the first runs use only a part of Buffer.
	SmallRuns int
	Compress  bool
	// Crowded says that no core is spare for writing in the background.
	Crowded bool
	Combine Combiner
	// Sampler, if set, samples the runs, and makes the index fit for key ranges.
	Sampler *Sampler
	// Fail is told of the first error. Later records are dropped.
	Fail func(error)
	// The counters to raise.
	CombineInput, CombineOutput, Spilled *int64
}

// Writer sorts a map task's records. Each time its buffer fills, it appends a run to its output.
type Writer struct {
	options   WriterOptions
	maxRecord int
	records   *buffer
	combined  *buffer
	runs      *runWriter
	index     []byte
	runCount  int
	err       error
}

// NewWriter returns a Writer to sink, which must be closed.
func NewWriter(sink io.Writer, options WriterOptions) *Writer {
	w := &Writer{options: options, maxRecord: min(MaxRecord(options.Memory), maxArena/2) + recordSlack}
	size := options.Buffer
	if options.Combine != nil {
		size /= 2
		w.combined = newBuffer(size, w.maxRecord, options.Partitions)
	}
	w.records = newBuffer(size, w.maxRecord, options.Partitions)
	w.sizeNextRun()
	w.runs = newRunWriter(overlap.NewWriter(sink, options.Crowded), options.Memory, options.Compress, func(e indexEntry) {
		if options.Sampler == nil {
			e.separator = nil
		}
		w.index = e.appendTo(w.index)
	})
	return w
}

func (w *Writer) sizeNextRun() {
	switch {
	case w.combined != nil: // The more that a combiner is given, the more it saves.
	case w.runCount < w.options.SmallRuns:
		w.records.limit(min(w.options.Buffer, smallBuffer))
	default:
		w.records.limit(w.options.Buffer)
	}
}

// Add copies a record into a partition.
func (w *Writer) Add(partition int, key, value []byte) {
	if len(key)+len(value) > w.maxRecord || !w.records.add(partition, key, value) {
		w.makeRoom(w.records, partition, key, value)
	}
}

func (w *Writer) makeRoom(b *buffer, partition int, key, value []byte) {
	if size := len(key) + len(value); size > w.maxRecord {
		w.fail(failure.Permanent.Errorf("a record of %d bytes is larger than %d, an eighth of -memory; raise -memory", size, w.maxRecord-recordSlack))
		return
	}
	w.spill(b)
	b.add(partition, key, value)
}

func (w *Writer) fail(err error) {
	if err != nil && w.err == nil {
		w.err = err
		w.options.Fail(err)
	}
}

func (w *Writer) spill(b *buffer) {
	switch {
	case w.err != nil:
	case w.combined != nil && b == w.records:
		w.combine()
		w.spill(w.combined)
	default:
		w.writeRun(b)
		w.runCount++
		w.sizeNextRun()
	}
	b.reset()
}

func (w *Writer) combine() {
	for partition, entries := range w.records.sorted() {
		in := Records{source: &bufferRecords{buffer: w.records, entries: entries}, count: w.options.CombineInput, groups: new(int64)}
		w.fail(w.options.Combine(&in, func(key, value []byte) {
			*w.options.CombineOutput++
			if len(key)+len(value) > w.maxRecord || !w.combined.add(partition, key, value) {
				w.makeRoom(w.combined, partition, key, value)
			}
		}))
		if w.err != nil {
			return
		}
		in.Drain()
	}
}

func (w *Writer) writeRun(b *buffer) {
	sampler := w.options.Sampler
	if sampler != nil && len(b.entries) > 0 {
		sampler.startRun(b.recordBytes, len(b.entries))
		w.runs.blockSize = rangeBlockSize(w.options.Memory, b.used, sampler.reducers)
	}
	for partition, entries := range b.sorted() {
		w.runs.startSegment(partition)
		var previous []byte
		for i, e := range entries {
			if i%prefetchBatch == 0 {
				b.prefetchRecords(entries[i:])
			}
			key, value := b.record(e)
			shared := commonPrefix(previous, key)
			w.runs.add(key, value, shared)
			previous = key
			if sampler != nil {
				sampler.see(key, shared, len(key)+len(value))
			}
		}
		*w.options.Spilled += int64(len(entries))
	}
	w.runs.closeBlock()
	w.fail(w.runs.err)
}

// Finish writes the last run and the index.
func (w *Writer) Finish() (Output, error) {
	w.spill(w.records)
	offset := w.runs.size()
	if w.err == nil {
		w.fail(w.runs.finish(w.index))
	}
	return Output{Size: offset + int64(len(w.index)), IndexOffset: offset, IndexChecksum: checksum(offset, 0, w.index)}, w.err
}

// Close frees the buffers, once nothing more is being written to the sink.
func (w *Writer) Close() {
	_ = w.runs.sink.Wait() // Finish reports it
	w.records.free()
	if w.combined != nil {
		w.combined.free()
	}
}
