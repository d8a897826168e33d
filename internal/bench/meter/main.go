// Meter runs a command, and prints its time and peak memory as JSON. The
// command's own output goes to stderr.
//
// It is a program of its own because a child's ru_maxrss starts from its
// parent's high-water mark, so the parent has to be small.
package main

import (
	"encoding/json"
	"flag"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
)

func main() {
	sumTree := flag.Bool("tree", false, "also sample the sum over all the command's processes (Linux only)")
	flag.Parse()
	log.SetFlags(0)

	command := exec.Command(flag.Arg(0), flag.Args()[1:]...)
	command.Stdout, command.Stderr = os.Stderr, os.Stderr
	started := time.Now()
	if err := command.Start(); err != nil {
		log.Fatal(err)
	}
	done := make(chan error)
	go func() { done <- command.Wait() }()
	var sample <-chan time.Time
	if *sumTree {
		sample = time.Tick(100 * time.Millisecond)
	}

	var tree int64
	for {
		select {
		case <-sample:
			tree = max(tree, treeRSS(strconv.Itoa(command.Process.Pid), ""))
		case err := <-done:
			elapsed := time.Since(started)
			if err == nil {
				err = json.NewEncoder(os.Stdout).Encode(map[string]any{"Time": elapsed, "Largest": largestRSS(command.ProcessState), "Tree": tree})
			}
			if err != nil {
				log.Fatal(err)
			}
			return
		}
	}
}

// largestRSS is the peak of the largest among a process and the descendants that were waited for.
func largestRSS(ended *os.ProcessState) int64 {
	peak := ended.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak << 10
}

// treeRSS adds up a process and its descendants. One that has just ended counts for nothing.
func treeRSS(pid, parentCommand string) int64 {
	// Until its exec, a child shows its parent's command and memory.
	command, _ := os.ReadFile("/proc/" + pid + "/cmdline")
	var total int64
	if string(command) != parentCommand {
		total = ownRSS(pid)
	}
	threads, _ := os.ReadDir("/proc/" + pid + "/task")
	for _, thread := range threads {
		children, _ := os.ReadFile(filepath.Join("/proc", pid, "task", thread.Name(), "children"))
		for child := range strings.FieldsSeq(string(children)) {
			total += treeRSS(child, string(command))
		}
	}
	return total
}

func ownRSS(pid string) int64 {
	statm, _ := os.ReadFile("/proc/" + pid + "/statm")
	fields := strings.Fields(string(statm))
	if len(fields) < 2 {
		return 0
	}
	pages, _ := strconv.ParseInt(fields[1], 10, 64)
	return pages * int64(os.Getpagesize())
}
