package task

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/kubereduce/kubereduce/internal/conf"
)

// logEnd is how much of each end of a task's log is kept.
const logEnd = 512 << 10

// cappedLog keeps the head and the tail of what is written to it.
type cappedLog struct {
	echo io.Writer
	// secrets masks credentials that a job prints. It is set before the job starts.
	secrets *strings.Replacer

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
	return []byte(l.mask(string(append(text, tail...))))
}

var secretVariables = sync.OnceValue(func() (values []string) {
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); conf.HoldsSecret(name, value) {
			values = append(values, value)
		}
	}
	return values
})

// hideSecrets has the log mask the values of options and variables whose names look secret.
func (l *cappedLog) hideSecrets(options conf.Conf) {
	// Shorter values would mask ordinary words.
	const shortest = 8
	_, secrets := options.Masked()
	values := append(slices.Collect(maps.Values(secrets)), secretVariables()...)
	slices.SortFunc(values, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, value := range values {
		if len(value) >= shortest {
			pairs = append(pairs, value, conf.Mask)
		}
	}
	l.secrets = strings.NewReplacer(pairs...)
}

func (l *cappedLog) mask(text string) string {
	if l.secrets == nil {
		return text
	}
	return l.secrets.Replace(text)
}
