package streaming

import (
	"bytes"
	"io"
	"strconv"

	"github.com/kubereduce/kubereduce/internal/input"
	"github.com/kubereduce/kubereduce/internal/shuffle"
)

const feedBuffer = 128 << 10

// feeder writes to a script's standard input. A script may stop reading at any
// time, so a failed write only ends the feeding; its exit status decides.
type feeder struct {
	pipe   io.Writer
	buffer []byte
	closed bool
}

func (f *feeder) write(data []byte) {
	if !f.closed {
		_, err := f.pipe.Write(data)
		f.closed = err != nil
	}
}

func (f *feeder) record(format *lineFormat, key, value []byte) {
	buffer := append(f.buffer, key...)
	if !format.keyOnly {
		buffer = append(append(buffer, format.separator...), value...)
	}
	if f.buffer = append(buffer, '\n'); len(f.buffer) >= feedBuffer {
		f.flush()
	}
}

func (f *feeder) flush() {
	f.write(f.buffer)
	f.buffer = f.buffer[:0]
}

func (j *job) feedInput(in *input.Reader, stdin *feeder) {
	if j.ignoreInputKey && j.task.Options.Format.Class != input.KeyValueFormat {
		for block, ok := in.NextBlock(); ok && !stdin.closed; block, ok = in.NextBlock() {
			stdin.write(block)
		}
		return
	}
	valueOnly := lineFormat{keyOnly: true}
	j.eachInputPair(in, func(key, value []byte) {
		if j.ignoreInputKey {
			stdin.record(&valueOnly, value, nil)
		} else {
			stdin.record(&j.mapInput, key, value)
		}
	})
}

// eachInputPair emits the keys and values that Hadoop's input format would.
func (j *job) eachInputPair(in *input.Reader, emit emitFunc) {
	isKeyValue := j.task.Options.Format.Class == input.KeyValueFormat
	var offset []byte
	for line, ok := in.Next(); ok; line, ok = in.Next() {
		if isKeyValue {
			key, value, _ := bytes.Cut(line, []byte{j.keyValueSeparator})
			emit(key, value)
		} else {
			offset = strconv.AppendInt(offset[:0], in.Offset(), 10)
			emit(offset, line)
		}
	}
}

// feedRecords starts with the record that in stands on, if there is one.
func (j *job) feedRecords(in *shuffle.Records, more bool, stdin *feeder) {
	for ; more && !stdin.closed; more = in.Next() {
		stdin.record(&j.reduceInput, j.order.original(in.Key), in.Value)
	}
}
