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
	// orphanGrace is how long, in all, a script's children may keep us waiting once it has exited.
	orphanGrace = 2 * time.Second
	pollEvery   = 100 * time.Millisecond
	// A nap lasts a millisecond for every napStep waits that moved little, up to longestNap.
	napStep, longestNap = 8, 8
)

// pipe is our end of a pipe to or from a script. It stays out of Go's poller,
// which the kernel would wake at the script's every read or write.
type pipe struct {
	fd int
	// orphaned says that the script has exited, although its children may hold the other end.
	orphaned atomic.Bool
	waited   time.Duration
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

// Read ends when all writers have closed the pipe, or the orphans' grace is used up.
func (p *pipe) Read(data []byte) (int, error) {
	for {
		n, err := unix.Read(p.fd, data)
		switch {
		case err == nil && n == 0:
			return 0, io.EOF
		case err == nil:
			p.moved += n
			return n, nil
		case !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EINTR):
			return 0, err
		case p.waited >= orphanGrace:
			return 0, io.EOF
		}
		p.await(unix.POLLIN)
	}
}

// Write gives up once the script has exited.
func (p *pipe) Write(data []byte) (int, error) {
	for written := 0; written < len(data); {
		switch n, err := unix.Write(p.fd, data[written:]); {
		case err == nil:
			written += n
			p.moved += n
		case !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EINTR) || p.orphaned.Load():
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
	if p.orphaned.Load() {
		defer func(start time.Time) { p.waited += time.Since(start) }(time.Now())
	}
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
