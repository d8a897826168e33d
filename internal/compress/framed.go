package compress

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/pierrec/lz4/v4"
)

// Hadoop frames Snappy and LZ4 in its own way: a frame's decoded length, then
// blocks that add up to it, each after its stored length. Lengths are 32-bit big-endian.
const (
	frameSize    = 128 << 10 // well inside the 256 KiB buffer of Hadoop's readers
	maxBlockSize = 16 << 20
)

var errFraming = errors.New("not in Hadoop's block format")

type blockFormat struct {
	encode func(block []byte) ([]byte, error)
	decode func(dst, block []byte) (int, error)
}

var snappyBlocks = blockFormat{
	encode: func(block []byte) ([]byte, error) { return s2.EncodeSnappy(nil, block), nil },
	decode: func(dst, block []byte) (int, error) {
		if n, err := s2.DecodedLen(block); err != nil || n > len(dst) {
			return 0, errFraming
		}
		decoded, err := s2.Decode(dst, block)
		return len(decoded), err
	},
}

var lz4Blocks = blockFormat{
	encode: func(block []byte) ([]byte, error) {
		encoded := make([]byte, lz4.CompressBlockBound(len(block)))
		n, err := lz4.CompressBlock(block, encoded, nil)
		return encoded[:n], err
	},
	decode: func(dst, block []byte) (int, error) { return lz4.UncompressBlock(block, dst) },
}

func framed(extension string, format blockFormat, names ...string) *Codec {
	return &Codec{
		Extension: extension,
		names:     names,
		newReader: func(r *bufio.Reader, _ int64) (io.ReadCloser, error) {
			return io.NopCloser(&frameReader{format: format, source: r}), nil
		},
		NewWriter: func(w io.Writer) (io.WriteCloser, error) { return &frameWriter{format: format, sink: w}, nil },
	}
}

type frameReader struct {
	format                  blockFormat
	source                  io.Reader
	frameLeft               uint32
	stored, decoded, unread []byte
}

func (f *frameReader) Read(p []byte) (int, error) {
	for len(f.unread) == 0 {
		if f.frameLeft == 0 {
			if err := binary.Read(f.source, binary.BigEndian, &f.frameLeft); err != nil {
				return 0, err
			}
		} else if err := f.readBlock(); errors.Is(err, io.EOF) {
			return 0, io.ErrUnexpectedEOF
		} else if err != nil {
			return 0, err
		}
	}
	n := copy(p, f.unread)
	f.unread = f.unread[n:]
	return n, nil
}

func (f *frameReader) readBlock() error {
	var size uint32
	if err := binary.Read(f.source, binary.BigEndian, &size); err != nil {
		return err
	}
	if size > maxBlockSize {
		return errFraming
	}
	f.stored = slices.Grow(f.stored[:0], int(size))[:size]
	if _, err := io.ReadFull(f.source, f.stored); err != nil {
		return err
	}
	room := int(min(f.frameLeft, maxBlockSize))
	f.decoded = slices.Grow(f.decoded[:0], room)[:room]
	n, err := f.format.decode(f.decoded, f.stored)
	if err != nil {
		return err
	}
	f.unread = f.decoded[:n]
	f.frameLeft -= uint32(n)
	return nil
}

type frameWriter struct {
	format  blockFormat
	sink    io.Writer
	written bool
}

func (f *frameWriter) Write(p []byte) (int, error) {
	for block := range slices.Chunk(p, frameSize) {
		encoded, err := f.format.encode(block)
		if err != nil {
			return 0, err
		}
		frame := binary.BigEndian.AppendUint32(nil, uint32(len(block)))
		frame = binary.BigEndian.AppendUint32(frame, uint32(len(encoded)))
		if _, err := f.sink.Write(append(frame, encoded...)); err != nil {
			return 0, err
		}
		f.written = true
	}
	return len(p), nil
}

func (f *frameWriter) Close() error {
	if f.written {
		return nil
	}
	return binary.Write(f.sink, binary.BigEndian, uint32(0))
}
