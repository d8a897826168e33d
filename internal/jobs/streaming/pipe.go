package streaming

import (
	"errors"
	"io"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// orphanGrace is how long a script's children may hold its output open once it has exited.
	orphanGrace = 2 * time.Second
	pollEvery   = 100 * time.Millisecond
	// A nap lasts a millisecond for every napStep waits that moved little, up to longestNap.
	napStep, longestNap = 8, 8
)

var errStillWriting = errors.New("it has exited, but left a child that keeps writing; make it wait for its children")

// pipe is our end of a pipe to or from a script. It stays out of Go's poller,
// which the kernel would wake at the script's every read or write.
type pipe struct {
	fd int
	// exited is when the script did. Its children may still hold the other end.
	exited atomic.Pointer[time.Time]
	// filtered, if set, reports whether one of them still has output to pass on.
	filtered func() bool
	// late counts the bytes read since their grace ran out, and cut says that they were not waited for.
	late int
	cut  bool
	// touch shows that the script is alive.
	touch func()
	// moved is the bytes since the last wait, and slowness how many waits have moved little.
	moved, slowness int
}

// newPipe returns our end, which reads if ours is 0 and writes if it is 1, and the script's.
func newPipe(ours int) (*pipe, *os.File, error) {
	var fds [2]int
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := unix.Pipe(fds[:]); err != nil {
		return &pipe{fd: -1}, nil, err
	}
	unix.CloseOnExec(fds[0])
	unix.CloseOnExec(fds[1])
	growPipe(fds[0])
	return &pipe{fd: fds[ours]}, os.NewFile(uintptr(fds[1-ours]), "pipe"), unix.SetNonblock(fds[ours], true)
}

func (p *pipe) close() { _ = unix.Close(p.fd) }

// Read ends when all writers have closed the pipe, or the orphans' grace is over.
func (p *pipe) Read(data []byte) (int, error) {
	for {
		exited := p.exited.Load()
		overdue := exited != nil && time.Since(*exited) > orphanGrace && (p.filtered == nil || !p.filtered())
		n, err := unix.Read(p.fd, data)
		switch {
		case err == nil && n == 0:
			return 0, io.EOF
		case err == nil:
			p.touch()
			// The script's own output may be a pipeful behind.
			if p.moved += n; overdue {
				if p.late += n; p.late > pipeSize {
					return 0, errStillWriting
				}
			}
			return n, nil
		case !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EINTR):
			return 0, err
		case overdue:
			p.cut = true
			return 0, io.EOF
		}
		p.await(unix.POLLIN)
	}
}

// finish closes a script's input, once it has read most of it. Until then its reading shows that it is alive.
func (p *pipe) finish() {
	const unwatched = 64 << 10
	for last, pause := unreadBytes(p.fd), time.Millisecond; last > unwatched && p.exited.Load() == nil; pause = min(pause+pause/16, pollEvery) {
		time.Sleep(pause)
		if now := unreadBytes(p.fd); now < last {
			last = now
			p.touch()
		}
	}
	p.close()
}

// Write gives up once the script has exited.
func (p *pipe) Write(data []byte) (int, error) {
	for written := 0; written < len(data); {
		switch n, err := unix.Write(p.fd, data[written:]); {
		case err == nil:
			written += n
			p.touch()
			p.moved += n
		case !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EINTR) || p.exited.Load() != nil:
			return written, err
		default:
			p.await(unix.POLLOUT)
		}
	}
	return len(data), nil
}

// await leaves a slow script to fill or empty much of the pipe, since waking for
// each of its reads and writes would cost more than its own work on them.
func (p *pipe) await(event int16) {
	if p.moved < pipeSize/8 {
		p.slowness = min(p.slowness+1, napStep*longestNap)
	} else if p.moved > pipeSize/3 {
		p.slowness /= 2
	}
	p.moved = 0
	// With no event asked for, only the other end's closing cuts a poll short. Errors show in the next transfer.
	if nap := p.slowness / napStep; nap > 0 {
		_, _ = unix.Poll([]unix.PollFd{{Fd: int32(p.fd)}}, nap)
	}
	_, _ = unix.Poll([]unix.PollFd{{Fd: int32(p.fd), Events: event}}, int(pollEvery.Milliseconds()))
}
