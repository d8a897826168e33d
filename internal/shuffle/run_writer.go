package shuffle

import (
	"encoding/binary"

	"github.com/klauspost/compress/s2"

	"github.com/kubereduce/kubereduce/internal/overlap"
)

// runWriter encodes sorted records as blocks. Its error is sticky.
type runWriter struct {
	sink *overlap.Writer
	// blockSize may be lowered. Twice its first value is sendSize.
	blockSize, sendSize int
	compress            bool
	onBlock             func(indexEntry)

	buffer  []byte // closed blocks, then the open one
	offset  int64  // of buffer[0] in the output
	start   int    // of the open block in buffer, or -1
	entry   indexEntry
	scratch []byte
	err     error
}

func newRunWriter(sink *overlap.Writer, memory int64, compress bool, onBlock func(indexEntry)) *runWriter {
	return &runWriter{sink: sink, blockSize: blockSize(memory), sendSize: 2 * blockSize(memory), compress: compress, onBlock: onBlock, start: -1}
}

// startSegment begins the records of one partition in one run.
func (w *runWriter) startSegment(partition int) {
	w.closeBlock()
	w.entry = indexEntry{first: true, partition: partition, separator: w.entry.separator[:0]}
}

// add appends a record whose key has shared bytes in common with the one before.
func (w *runWriter) add(key, value []byte, shared int) {
	if w.start < 0 {
		w.openBlock(key, shared)
		shared = 0
	}
	rest, b := key[shared:], w.buffer
	if shared|len(rest)|len(value) < 0x80 {
		b = append(b, byte(shared), byte(len(rest)), byte(len(value)))
	} else {
		b = binary.AppendUvarint(b, uint64(shared))
		b = binary.AppendUvarint(b, uint64(len(rest)))
		b = binary.AppendUvarint(b, uint64(len(value)))
	}
	b = append(b, rest...)
	if len(value) > 0 {
		b = append(b, value...)
	}
	w.buffer = b
	if len(b)-w.start >= w.blockSize {
		w.closeBlock()
	}
}

func (w *runWriter) openBlock(key []byte, shared int) {
	if !w.entry.first {
		w.entry.separator = append(w.entry.separator[:0], key[:min(shared+1, len(key), maxSeparator)]...)
	}
	w.start = len(w.buffer)
	w.buffer = append(w.buffer, make([]byte, headerSize)...)
}

func (w *runWriter) closeBlock() {
	if w.start < 0 {
		return
	}
	payload := w.buffer[w.start+headerSize:]
	length := uint32(len(payload))
	w.entry.decoded = 0
	// A block swollen by one huge record stays raw, to spare both sides a second buffer.
	if w.compress && len(payload) <= w.sendSize {
		if w.scratch = s2.Encode(w.scratch[:cap(w.scratch)], payload); len(w.scratch) < len(payload) {
			w.entry.decoded = len(payload)
			payload = payload[:copy(payload, w.scratch)]
			length = uint32(len(payload)) | compressedBit
		}
	}
	header := w.buffer[w.start:]
	binary.LittleEndian.PutUint32(header, length)
	binary.LittleEndian.PutUint32(header[4:], checksum(w.offset+int64(w.start), length, payload))
	w.entry.stored = headerSize + len(payload)
	w.buffer = w.buffer[:w.start+w.entry.stored]
	w.onBlock(w.entry)
	w.entry.first, w.start = false, -1
	if len(w.buffer) >= w.sendSize {
		w.send()
	}
}

func (w *runWriter) send() {
	w.offset += int64(len(w.buffer))
	w.buffer, w.err = w.sink.Swap(w.buffer)
}

// size returns the bytes of all closed blocks.
func (w *runWriter) size() int64 { return w.offset + int64(len(w.buffer)) }

// finish writes all blocks and then trailer.
func (w *runWriter) finish(trailer []byte) error {
	w.closeBlock()
	w.buffer = append(w.buffer, trailer...)
	w.send()
	return w.sink.Wait()
}
