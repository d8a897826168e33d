// Package chaos runs the built programs while it kills them and breaks their connections.
package chaos

import (
	"bytes"
	"flag"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kubereduce/kubereduce/internal/e2e/harness"
	"github.com/kubereduce/kubereduce/internal/protocol"
	"github.com/kubereduce/kubereduce/internal/store"
	"github.com/kubereduce/kubereduce/internal/store/storetest"
	"github.com/kubereduce/kubereduce/internal/store/storetest/proxy"
)

var (
	runs = flag.Int("runs", 8, "how many jobs to run, half on files and half on MinIO")
	seed = flag.Uint64("seed", 1, "picks the jobs, the victims and the faults")
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestChaos(t *testing.T) {
	for _, kind := range []string{"files", "minio"} {
		t.Run(kind, func(t *testing.T) {
			server := storetest.Kinds[kind](t)
			direct := server.Store(t)
			var trials errgroup.Group
			trials.SetLimit(4)
			var total tally
			for number := range *runs / 2 {
				trials.Go(func() error {
					t.Run(strconv.Itoa(number), func(t *testing.T) { newTrial(t, server, direct, number, &total).play() })
					return nil
				})
			}
			_ = trials.Wait()
			t.Log(total.counts)
		})
	}
}

// tally counts what the trials went through.
type tally struct {
	mutex  sync.Mutex
	counts map[string]int
}

func (t *tally) add(what string, n int) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.counts == nil {
		t.counts = map[string]int{}
	}
	t.counts[what] += n
}

// trial is one job, run until it succeeds.
type trial struct {
	*testing.T
	*output
	random *rand.Rand
	tally  *tally
	shell  *harness.Shell
	args   []string
	log    bytes.Buffer
}

func newTrial(t *testing.T, server storetest.Server, direct store.Store, number int, total *tally) *trial {
	tr := &trial{T: t, random: rand.New(rand.NewPCG(*seed, uint64(number))), tally: total}
	tr.shell = harness.NewShell(t, map[string]string{"salt.sh": saltScript})
	tr.output = newOutput(t, server, direct, server.Root.Join(strconv.Itoa(number)))

	tr.args = []string{
		"run", "streaming", "-input", tr.dir.Join("in").String(), "-output", tr.out.String(), "-parallelism", "3", "-memory", "64Mi",
		"-file", "salt.sh", "-mapper", "sh salt.sh map", "-D", "mapreduce.map.maxattempts=20", "-D", "mapreduce.reduce.maxattempts=20",
	}
	reducers := []string{"-numReduceTasks", "3", "-reducer", "sh salt.sh reduce"}
	tr.sorted = number%3 == 1
	tr.args = append(tr.args, [][]string{reducers, append(reducers, "-sorted"), {"-numReduceTasks", "0"}}[number%3]...)
	if tr.random.IntN(2) == 0 {
		tr.args = append(tr.args, "-resume")
	}
	if tr.random.IntN(2) == 0 {
		tr.args = append(tr.args, "-overwrite")
		tr.writeOldResult()
	}

	if !server.Root.IsLocal() {
		var faulty *proxy.Proxy
		server, faulty = server.Behind(t, proxy.Config{Seed: tr.random.Uint64(), Chances: map[proxy.Fault]float64{
			proxy.Unavailable: 0.04, proxy.Throttled: 0.01, proxy.Reset: 0.02, proxy.LostReply: 0.02, proxy.Stall: 0.005,
		}})
		t.Cleanup(func() { total.add("requests broken", faulty.Counts().Faults) })
		tr.args = append(tr.args, "-bucket", server.Root.String()+"?idle_timeout=500ms")
	}
	tr.shell.Env = append(server.Env(), "TMPDIR="+t.TempDir())
	return tr
}

func (tr *trial) play() {
	defer func() {
		if tr.Failed() {
			tr.Log(tr.args, "\n", tr.log.String())
		}
	}()
	for kills := 1 + tr.random.IntN(2); ; kills-- {
		killed := tr.runCoordinator(kills > 0)
		complete := tr.checkAnswer()
		if !killed {
			if !complete {
				tr.Fatal("the run succeeded with no new _SUCCESS")
			}
			break
		}
		// On a server, the request that commits _SUCCESS may outlive its sender.
		if tr.tally.add("coordinators killed", 1); complete || tr.isAboutToComplete() {
			tr.args = append(tr.args, "-overwrite")
		}
	}
	tr.tally.add("runs exact", 1)
	tr.tally.add("empty uploads left", tr.checkTidy())
}

// runCoordinator runs the job once, killing tasks as it goes, and reports whether it killed the coordinator too.
func (tr *trial) runCoordinator(doomed bool) (killed bool) {
	command := tr.shell.Command(harness.Program("coordinator"), tr.args...)
	command.Stderr = &tr.log
	// Every process of the run inherits this pipe, so it ends when the last of them has.
	alive, held, err := os.Pipe()
	tr.must(err)
	defer alive.Close()
	command.ExtraFiles = []*os.File{held}
	tr.must(command.Start())
	tr.must(held.Close())

	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	due, victims := tr.fatalMoment(), 3
	for ticks := time.Tick(tr.glance()); ; {
		select {
		case err := <-ended:
			_, _ = alive.Read(make([]byte, 1))
			killed = command.ProcessState.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL
			if err != nil && !killed {
				tr.Fatal(err)
			}
			return killed
		case <-ticks:
		}
		if doomed && due() {
			_ = command.Process.Kill()
		} else if victims > 0 && tr.random.Int64N(int64(300*time.Millisecond)) < int64(tr.glance()) && tr.killTask(command.Process.Pid) {
			victims--
		}
	}
}

// glance is the time between two looks at the run. Those at a server cost more.
func (tr *trial) glance() time.Duration {
	if tr.dir.IsLocal() {
		return 3 * time.Millisecond
	}
	return 40 * time.Millisecond
}

// fatalMoment picks a step of the run, so that the short ones are hit as often as the long.
func (tr *trial) fatalMoment() (due func() bool) {
	layout := protocol.Output{Location: tr.out}
	steps := []struct {
		folder store.Location
		within time.Duration
	}{{layout.Owners(), 50 * time.Millisecond}, {layout.Owners(), time.Second}, {layout.Publications(), 0}, {layout.Publications(), 5 * tr.glance()}}
	step := steps[tr.random.IntN(len(steps))]
	delay := time.Duration(tr.random.Float64() * float64(step.within))
	earlier := tr.list(step.folder)
	var reached time.Time
	return func() bool {
		if reached.IsZero() && slices.ContainsFunc(tr.list(step.folder), func(file store.Object) bool { return !slices.Contains(earlier, file) }) {
			reached = time.Now()
		}
		return !reached.IsZero() && time.Since(reached) >= delay
	}
}

// killTask kills one child of the coordinator, if it has any.
func (tr *trial) killTask(coordinator int) bool {
	listing, _ := exec.CommandContext(tr.Context(), "pgrep", "-P", strconv.Itoa(coordinator)).Output() // it fails if there is none
	children := strings.Fields(string(listing))
	if len(children) == 0 {
		return false
	}
	pid, err := strconv.Atoi(children[tr.random.IntN(len(children))])
	if tr.must(err); syscall.Kill(pid, syscall.SIGKILL) != nil {
		return false
	}
	tr.tally.add("tasks killed", 1)
	return true
}
