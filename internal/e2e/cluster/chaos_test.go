//go:build cluster

package cluster_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The mapper's keys differ with each attempt, so an output that mixes two attempts gains or loses lines.
const chaosValues = `
input: BUCKET/in
output: BUCKET/out
mapper: python3 mapper.py
reducer: sh -c 'sleep 6; cut -f2'
reducers: 3
parallelism: 4
conf: {mapreduce.job.maps: 4, mapreduce.input.fileinputformat.split.maxsize: 3000, mapreduce.map.maxattempts: 8, mapreduce.reduce.maxattempts: 8}
files:
  mapper.py: |
    import random, sys, time
    time.sleep(6)
    for line in sys.stdin:
        print(random.random(), line, sep="\t", end="")
        print("reporter:counter:Test,Lines,1", file=sys.stderr)
`

func TestExactlyOnceWhilePodsAreDeleted(t *testing.T) {
	t.Parallel()
	for run := range uint64(settings.ChaosRuns) {
		seed := settings.ChaosSeed + run
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			n := parallel(t)
			const count = 2000
			var lines []string
			for i := range count {
				lines = append(lines, fmt.Sprintf("%05d", i))
			}
			n.upload(n.file("in", strings.Join(lines, "\n")+"\n"), "in")
			n.install(chaosValues)

			random := rand.New(rand.NewPCG(seed, 0))
			victims := []string{maps, maps, reduces, reduces}
			victims = slices.Insert(victims, 1+random.IntN(len(victims)), coordinators)
			for _, selector := range victims {
				n.deleteOne(selector, random)
			}
			// The last coordinator's log may have gone with its pod.
			n.succeeds()
			counters := n.run(coordinator(), "counters", n.s3("out"))
			n.Log(regexp.MustCompile(`(Killed|Failed) \w+ tasks=\d+`).FindAllString(counters, -1))
			n.contains(counters, counter("Map input records", count), counter("Lines", count), counter("Reduce output records", count))
			if got := slices.Sorted(strings.FieldsSeq(n.parts(n.s3("out")))); !slices.Equal(got, lines) {
				n.Errorf("the output has %d lines, and not each of the %d once", len(got), count)
			}
		})
	}
}

// deleteOne deletes a running pod, gently or not, unless the run is past such pods.
func (n *namespace) deleteOne(selector string, random *rand.Rand) {
	n.Helper()
	pause, pick, grace := time.Duration(random.IntN(1000))*time.Millisecond, random.Int(), int64(random.IntN(2)*30)
	time.Sleep(pause)
	n.await("a pod of "+selector, func() bool {
		live := slices.DeleteFunc(n.pods(selector), func(pod corev1.Pod) bool {
			return pod.Status.Phase != corev1.PodRunning || pod.DeletionTimestamp != nil
		})
		if len(live) == 0 {
			return selector == maps && len(n.jobs(reduces)) > 0 || len(n.jobs(runs)[0].Status.Conditions) > 0
		}
		victim := live[pick%len(live)].Name
		n.Logf("deleting %s with %d s of grace", victim, grace)
		if err := core.Pods(n.name).Delete(n.Context(), victim, metav1.DeleteOptions{GracePeriodSeconds: &grace}); !apierrors.IsNotFound(err) {
			n.check(err)
		}
		return true
	})
}
