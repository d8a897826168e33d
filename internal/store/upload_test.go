package store

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"os"
	"sync"
	"syscall"
	"testing"

	"github.com/kubereduce/kubereduce/internal/failure"
)

func TestPartsHoldTheLargestObject(t *testing.T) {
	for _, memory := range []int64{0, 16 << 20, 64 << 20, 1 << 30} {
		plan, total := s3PartPlan(memory), int64(0)
		for number := 1; number <= mostParts; number++ {
			size := plan.size(number)
			if total += size; size < smallestPart || size > largestPart {
				t.Fatalf("with memory %d, part %d has %d bytes", memory, number, size)
			}
		}
		if total < 9<<40 {
			t.Errorf("with memory %d, all parts hold %d bytes", memory, total)
		}
	}
}

type recordingSession struct {
	mu      sync.Mutex
	parts   map[int][]byte
	spooled int
}

func (s *recordingSession) send(_ context.Context, p numberedPart) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, onDisk := p.part.(*spooledPart); onDisk {
		s.spooled++
	}
	s.parts[p.number], err = io.ReadAll(p.body())
	return err
}

func (*recordingSession) finish(context.Context, int64) (string, error) { return "", nil }
func (*recordingSession) discard(context.Context) error                 { return nil }

func TestPartsThatOutgrowMemoryGoToDisk(t *testing.T) {
	spool := t.TempDir()
	t.Setenv("TMPDIR", spool)
	data := make([]byte, 15*blockSize-1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	session := &recordingSession{parts: map[int][]byte{}}
	plan := partPlan{size: func(number int) int64 { return int64(number) * blockSize }, inFlight: 4, memory: 3 * blockSize}

	u := newUploader(t.Context(), session, plan)
	if _, err := u.Write(data); err != nil {
		t.Fatal(err)
	}
	if _, err := u.finish(); err != nil {
		t.Fatal(err)
	}
	var got []byte
	for number := range len(session.parts) {
		got = append(got, session.parts[number+1]...)
	}
	left, _ := os.ReadDir(spool)
	if !bytes.Equal(got, data) || session.spooled != 2 || len(left) != 0 {
		t.Errorf("got %d of %d bytes; %d parts went to disk, want 2; %d files are left", len(got), len(data), session.spooled, len(left))
	}
}

func TestFullDiskIsPermanent(t *testing.T) {
	err := explainFile(&os.PathError{Op: "write", Path: "/hidden", Err: syscall.ENOSPC})
	if failure.KindOf(err) != failure.Permanent || err.Error() != "the disk is full (no space left on device)" {
		t.Errorf("got %s error %v", failure.KindOf(err), err)
	}
}
