package compress

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"math/bits"
	"runtime"

	"github.com/dsnet/compress/bzip2"
)

const (
	bzip2Header    = 'B'<<24 | 'Z'<<16 | 'h'<<8 | '9'
	headerBits     = 32
	checksumBits   = 32
	memoryPerBlock = 8 << 20
	// decodeAhead is enough for a whole block, unless it has long runs of one byte.
	decodeAhead = 1200 << 10
)

// bzip2Reader decodes blocks on all cores, each as a stream of its own. The
// libraries that do this build tables at start-up, which every task would pay for.
type bzip2Reader struct {
	scanner *markScanner
	// queue holds the coming pieces, whose blocks are being decoded.
	queue   []*bzip2Piece
	spare   []*bzip2Piece
	workers int

	current  io.Reader
	checksum uint32
	// inStream says that an end has yet to come.
	inStream bool
}

type bzip2Piece struct {
	bitString
	done chan struct{}
	// output is the block's bytes, of which buffer holds the first.
	output  io.Reader
	err     error
	buffer  bytes.Buffer
	decoder bzip2.Reader
}

func newBzip2Reader(source *bufio.Reader, memory int64) (io.ReadCloser, error) {
	r := &bzip2Reader{
		scanner: newMarkScanner(source), current: bytes.NewReader(nil), inStream: true,
		workers: max(1, min(2*runtime.GOMAXPROCS(0), int(memory/memoryPerBlock)-1)),
	}
	header, err := r.scanner.next()
	if err == nil && !isHeader(header, 0) {
		err = errBzip2
	}
	return io.NopCloser(r), err
}

// isHeader reports whether the rest of a piece is a stream's header.
func isHeader(piece bitString, from int) bool {
	return piece.size == from+headerBits && bzip2Header-piece.at(from, headerBits) < 9
}

func (r *bzip2Reader) Read(p []byte) (int, error) {
	for {
		n, err := r.current.Read(p)
		if n > 0 || err != io.EOF {
			return n, nilIfEOF(err)
		}
		if err := r.advance(); err != nil {
			return 0, err
		}
	}
}

func nilIfEOF(err error) error {
	if err == io.EOF {
		return nil
	}
	return err
}

func (r *bzip2Reader) advance() error {
	piece, err := r.take()
	if err == io.EOF && r.inStream {
		return io.ErrUnexpectedEOF
	}
	if err != nil {
		return err
	}
	// The next take comes once this piece has been read.
	defer func() { r.spare = append(r.spare, piece) }()
	checksum := uint32(piece.at(markBits, checksumBits))
	if piece.at(0, markBits) == endMark {
		return r.endStream(piece.bitString, checksum)
	}
	// A mark can turn up by chance inside a block, about once in 16 TB.
	if piece.err != nil {
		rest, err := r.take()
		if err != nil {
			return cmp.Or(nilIfEOF(err), piece.err)
		}
		piece.addRange(rest.bitString, 0, rest.size)
		if piece.decode(); piece.err != nil {
			return piece.err
		}
	}
	r.current, r.inStream = piece.output, true
	r.checksum = bits.RotateLeft32(r.checksum, 1) ^ checksum
	return nil
}

// endStream checks that no block was missed, and that only another stream follows.
func (r *bzip2Reader) endStream(piece bitString, checksum uint32) error {
	size := markBits + checksumBits
	size += (piece.size - size) % 8 // the piece ends on a whole byte
	if checksum != r.checksum || piece.size < markBits+checksumBits || piece.size > size && !isHeader(piece, size) {
		return errBzip2
	}
	r.current, r.checksum, r.inStream = bytes.NewReader(nil), 0, piece.size > size
	return nil
}

// take returns the next piece, and starts on those after it.
func (r *bzip2Reader) take() (*bzip2Piece, error) {
	for len(r.queue) <= r.workers {
		data, err := r.scanner.next()
		if err == io.EOF && len(r.queue) > 0 {
			break
		} else if err != nil {
			return nil, err
		}
		piece := &bzip2Piece{}
		if last := len(r.spare) - 1; last >= 0 {
			piece, r.spare = r.spare[last], r.spare[:last]
		}
		piece.bitString, piece.done = data, make(chan struct{})
		r.queue = append(r.queue, piece)
		go func() {
			defer close(piece.done)
			if piece.at(0, markBits) == blockMark {
				piece.decode()
			}
		}()
	}
	piece := r.queue[0]
	r.queue = r.queue[1:]
	<-piece.done
	return piece, nil
}

func (p *bzip2Piece) decode() {
	stream := bitString{data: append(binary.BigEndian.AppendUint32(nil, bzip2Header), p.data...), size: headerBits + p.size}
	stream.add(endMark, markBits)
	stream.add(p.at(markBits, checksumBits), checksumBits)
	if p.err = p.decoder.Reset(bytes.NewReader(stream.data)); p.err != nil {
		return
	}
	p.buffer.Reset()
	p.output = &p.buffer
	if _, err := io.CopyN(&p.buffer, &p.decoder, decodeAhead); err == nil {
		p.output = io.MultiReader(&p.buffer, &p.decoder)
	} else {
		p.err = nilIfEOF(err)
	}
}
