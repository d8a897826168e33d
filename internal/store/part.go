package store

import (
	"fmt"
	"io"
	"os"
	"sync"
)

// part holds a piece of an upload until the store has it.
type part interface {
	io.Writer
	io.ReaderAt
	size() int64
	release()
}

// Parts are made of blocks, so that memory is taken only as data arrives.
const blockSize = 256 << 10

type block [blockSize]byte

var spareBlocks = sync.Pool{New: func() any { return new(block) }}

// blockBudget holds a token for each block that an upload is using.
type blockBudget chan struct{}

func newBlockBudget(memory int64) blockBudget {
	return make(blockBudget, (memory+blockSize-1)/blockSize)
}

type memoryPart struct {
	budget blockBudget
	blocks []*block
	length int64
}

// Write waits for an earlier part to be released if the budget is spent.
func (m *memoryPart) Write(p []byte) (written int, err error) {
	for written < len(p) {
		if m.length%blockSize == 0 {
			m.budget <- struct{}{}
			m.blocks = append(m.blocks, spareBlocks.Get().(*block))
		}
		n := copy(m.blocks[len(m.blocks)-1][m.length%blockSize:], p[written:])
		written, m.length = written+n, m.length+int64(n)
	}
	return written, nil
}

func (m *memoryPart) ReadAt(p []byte, offset int64) (read int, err error) {
	for read < len(p) {
		if offset >= m.length {
			return read, io.EOF
		}
		rest := m.blocks[offset/blockSize][offset%blockSize:]
		n := copy(p[read:], rest[:min(int64(len(rest)), m.length-offset)])
		read, offset = read+n, offset+int64(n)
	}
	return read, nil
}

func (m *memoryPart) size() int64 { return m.length }

func (m *memoryPart) release() {
	for _, b := range m.blocks {
		spareBlocks.Put(b)
		<-m.budget
	}
}

// spooledPart is a temporary file with no name, so that a kill leaves nothing.
type spooledPart struct {
	*os.File
	length int64
}

func newSpooledPart() (part, error) {
	file, err := os.CreateTemp("", "kubereduce-part-")
	if err != nil {
		return nil, explainSpool(err)
	}
	return &spooledPart{File: file}, explainSpool(os.Remove(file.Name()))
}

func (s *spooledPart) Write(p []byte) (int, error) {
	n, err := s.File.Write(p)
	s.length += int64(n)
	return n, explainSpool(err)
}

func (s *spooledPart) size() int64 { return s.length }

func (s *spooledPart) release() { _ = s.Close() }

func explainSpool(err error) error {
	if err == nil {
		return nil
	}
	// A missing temporary folder must not pass for a missing object.
	if explained := explainFile(err); !isGone(explained) {
		err = explained
	}
	return fmt.Errorf("keeping a part in %s: %w", os.TempDir(), err)
}
