package task

import (
	"fmt"
	"io"
	"sync"
)

// logEnd is how much of each end of a task's log is kept.
const logEnd = 512 << 10

// cappedLog keeps the head and the tail of what is written to it.
type cappedLog struct {
	echo io.Writer

	mutex      sync.Mutex
	head, tail []byte
	size       int64
}

func (l *cappedLog) Write(p []byte) (int, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.echo != nil {
		_, _ = l.echo.Write(p) // a closed terminal is no reason to fail
	}
	l.size += int64(len(p))
	n := min(len(p), logEnd-len(l.head))
	l.head = append(l.head, p[:n]...)
	if l.tail = append(l.tail, p[max(n, len(p)-logEnd):]...); len(l.tail) > 2*logEnd {
		l.tail = l.tail[:copy(l.tail, l.tail[len(l.tail)-logEnd:])]
	}
	return len(p), nil
}

func (l *cappedLog) written() int64 {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.size
}

func (l *cappedLog) contents() []byte {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	tail := l.tail[max(0, len(l.tail)-logEnd):]
	text := append([]byte(nil), l.head...)
	if cut := l.size - int64(len(l.head)+len(tail)); cut > 0 {
		text = fmt.Appendf(text, "\n[... %d bytes cut ...]\n", cut)
	}
	return append(text, tail...)
}
