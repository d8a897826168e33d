package task

import (
	"errors"
	"runtime"
	"strings"
)

// standardLog is where package log writes while an attempt has the process.
// log.Fatal would exit before its message was stored, so it fails the attempt instead.
type standardLog struct{ *Task }

func (l standardLog) Write(message []byte) (int, error) {
	n, err := l.Log.Write(message)
	if calledByFatal() {
		l.Fail(errors.New("log.Fatal: " + strings.TrimSpace(string(message))))
		runtime.Goexit()
	}
	return n, err
}

func calledByFatal() bool {
	var callers [6]uintptr
	for frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers[:])]); ; {
		frame, more := frames.Next()
		if strings.HasPrefix(frame.Function, "log.Fatal") || strings.HasPrefix(frame.Function, "log.(*Logger).Fatal") {
			return true
		}
		if !more {
			return false
		}
	}
}
