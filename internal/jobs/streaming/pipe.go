package streaming

import (
	"errors"
	"io"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// orphanGrace is how long, in all, a script's children may keep us waiting once it has exited.
const orphanGrace = 2 * time.Second

// outputPipe ends when all its writers have closed it or the orphans' grace is used up.
type outputPipe struct {
	file     *os.File
	orphaned atomic.Bool
	waited   time.Duration
}

func (o *outputPipe) orphan() {
	o.orphaned.Store(true)
	_ = o.file.SetReadDeadline(time.Now().Add(orphanGrace))
}

func (o *outputPipe) Read(p []byte) (int, error) {
	if o.orphaned.Load() {
		start := time.Now()
		defer func() { o.waited += time.Since(start) }()
		_ = o.file.SetReadDeadline(start.Add(orphanGrace - o.waited))
	}
	n, err := o.file.Read(p)
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		return n, err
	}
	// If this process was paused, the deadline has passed with the script's own output still unread.
	control(o.file, func(fd int) { n, _ = unix.Read(fd, p) })
	if n > 0 {
		return n, nil
	}
	return 0, io.EOF
}

// control uses a file's descriptor. Unlike File.Fd, it leaves the file non-blocking.
func control(file *os.File, use func(fd int)) {
	if conn, err := file.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { use(int(fd)) })
	}
}
