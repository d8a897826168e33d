package failure

import (
	"fmt"
	"syscall"
)

// Signal is the error of a program that was asked to stop.
type Signal syscall.Signal

func (s Signal) Error() string {
	return fmt.Sprintf("stopped by signal %d (%s)", int(s), syscall.Signal(s))
}

// ExitStatus is what a shell reports for a process that the signal has killed.
func (s Signal) ExitStatus() int { return 128 + int(s) }
