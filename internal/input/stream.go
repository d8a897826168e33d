package input

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/kubereduce/kubereduce/internal/compress"
	"github.com/kubereduce/kubereduce/internal/overlap"
	"github.com/kubereduce/kubereduce/internal/store"
)

// overshoot is fetched past a split's end, where its last line usually finishes.
const overshoot = 16 << 10

// stream is the decoded bytes of a split's file, from just before its first record.
type stream struct {
	Split
	first  int64 // the offset of the first byte
	ahead  int64
	onRead func(total int64)

	ctx      context.Context
	cancel   context.CancelFunc
	stored   storedBytes
	decode   func() (io.Reader, error)
	decoded  io.Reader
	decoders []io.Closer
}

// open starts fetching a split. Errors come from Read.
func (r *Reader) open(split Split, ahead int64) *stream {
	s := &stream{Split: split, ahead: ahead, onRead: func(int64) {}}
	s.ctx, s.cancel = context.WithCancel(r.ctx)
	if from, _ := split.owned(); from > 0 {
		s.first = max(0, from-int64(max(len(r.format.delimiter), 1)))
	}

	codec := compress.ForFile(split.File)
	s.stored = storedBytes{stream: s, store: r.store, step: overshoot}
	if codec != nil {
		s.stored.openUpTo(split.File.Size)
	} else {
		s.stored.offset = s.first
		s.stored.openUpTo(split.Start + split.Length + overshoot)
	}

	s.decode = func() (decoded io.Reader, err error) {
		decoded = &s.stored
		if codec != nil {
			if decoded, err = s.decompress(codec, r.memory/8); err != nil {
				return nil, err
			}
		}
		if r.format.decodeUTF16 && s.first == 0 {
			return fromUTF16(decoded)
		}
		return decoded, nil
	}
	return s
}

func (s *stream) decompress(codec *compress.Codec, memory int64) (io.Reader, error) {
	decoder, err := codec.Decode(&s.stored, memory)
	if err != nil {
		return nil, err
	}
	s.decoders = append(s.decoders, decoder)
	if s.File.Size > bufferSize {
		decoder = overlap.Reader(decoder, bufferSize)
		s.decoders = append(s.decoders, decoder)
	}
	_, err = io.CopyN(io.Discard, decoder, s.first)
	return decoder, err
}

func isUTF16(head []byte) bool { return string(head) == "\xff\xfe" || string(head) == "\xfe\xff" }

func fromUTF16(r io.Reader) (io.Reader, error) {
	var head bytes.Buffer
	if _, err := io.CopyN(&head, r, 2); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	r = io.MultiReader(&head, r)
	if isUTF16(head.Bytes()) {
		r = transform.NewReader(r, unicode.BOMOverride(transform.Nop))
	}
	return r, nil
}

func (s *stream) Read(p []byte) (n int, err error) {
	if s.ctx.Err() != nil {
		return 0, context.Cause(s.ctx)
	}
	if s.decoded == nil {
		if s.decoded, err = s.decode(); err != nil {
			return 0, err
		}
	}
	return s.decoded.Read(p)
}

func (s *stream) close() {
	s.cancel()
	for _, decoder := range slices.Backward(s.decoders) {
		_ = decoder.Close()
	}
	s.stored.close()
}

// storedBytes reads a file as far as it is asked to, in ranges that grow once the first is used up.
type storedBytes struct {
	stream *stream
	store  store.Store
	step   int64

	mutex         sync.Mutex // a codec may still be reading when the split is closed
	body          io.ReadCloser
	err           error
	offset, total int64
}

func (b *storedBytes) openUpTo(end int64) {
	length := min(end, b.stream.File.Size) - b.offset
	if length <= 0 {
		b.err = io.EOF
		return
	}
	b.body, b.err = b.store.Open(b.stream.ctx, b.stream.File, store.Range{Offset: b.offset, Length: length, Ahead: b.stream.ahead})
}

func (b *storedBytes) Read(p []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for b.err == nil {
		if b.body == nil {
			b.step *= 4
			b.openUpTo(b.offset + b.step)
			continue
		}
		n, err := b.body.Read(p)
		b.offset += int64(n)
		b.total += int64(n)
		b.stream.onRead(b.total)
		if err == io.EOF {
			err, b.body = b.body.Close(), nil
		}
		if b.err = err; n > 0 {
			return n, nil
		}
	}
	return 0, b.err
}

func (b *storedBytes) close() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.body != nil {
		_ = b.body.Close()
	}
	b.body, b.err = nil, io.ErrClosedPipe
}
