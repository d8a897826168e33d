package streaming

import (
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// guardScript keeps the last line that it reads, and at the end of its input kills those groups.
const guardScript = `while read -r line; do groups=$line; done; [ -z "$groups" ] || kill -s KILL -- $groups`

// guard is a shell that kills the scripts' process groups if the task is itself
// killed and so cannot. With no shell, as in some images, the pod's end does that.
type guard struct {
	shell  *exec.Cmd
	input  io.WriteCloser
	groups []string
}

func startGuard() *guard {
	shell := exec.Command("/bin/sh", "-c", guardScript)
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	input, err := shell.StdinPipe()
	if err != nil || shell.Start() != nil {
		return &guard{}
	}
	return &guard{shell: shell, input: input}
}

func (g *guard) watch(group int, running bool) {
	name := strconv.Itoa(-group)
	if g.groups = slices.DeleteFunc(g.groups, func(other string) bool { return other == name }); running {
		g.groups = append(g.groups, name)
	}
	if g.shell != nil {
		fmt.Fprintln(g.input, strings.Join(g.groups, " "))
	}
}

func (g *guard) close() {
	if g.shell != nil {
		_ = g.input.Close()
		_ = g.shell.Wait()
	}
}
