package main

import (
	"fmt"
	"time"

	"github.com/kubereduce/kubereduce/internal/protocol"
)

// onBucket makes a command's relative locations those of the bucket.
const onBucket = " -fs s3://" + bucketName

var storage = []workload{
	{
		name: "storage/read-rate", input: flights, inBucket: true, goals: []goal{readRate, requests},
		commands: commands{kubereduce: delayCount + onBucket + " -parallelism 1"}, reference: awkExpo + " {in} >{out}/part",
	},
	{
		name: "storage/sort", input: records.scaled(0.5), inBucket: true, order: byteOrder, goals: []goal{taskRates, requests},
		commands: commands{kubereduce: sortLines + onBucket + " -parallelism 1"}, reference: theInput,
	},
	{
		name: "storage/sort-in-128Mi", input: records.scaled(0.5), inBucket: true, order: byteOrder, goals: []goal{withinBudget},
		commands: commands{kubereduce: sortLines + onBucket + smallBudget}, reference: theInput,
	},
	// Splits by lines are packed four to a slot, so 50 processes at once give 200 maps.
	shuffle(200, 1, "-parallelism 50 -inputformat NLineInputFormat -D mapreduce.input.lineinputformat.linespermap=1000000", overlapped),
	shuffle(2, 2, "-parallelism 2"),
	shuffle(8, 8, "-parallelism 8"),
	shuffle(32, 8, "-parallelism 32"),
	shuffle(32, 32, "-parallelism 32"),
}

// shuffle counts the words of a file for each map. The flags must give each file a task of its own.
func shuffle(maps, reducers int, flags string, goals ...goal) workload {
	text := words.scaled(0.01).inFiles(maps)
	text.fixed = true
	return workload{
		name: fmt.Sprintf("storage/%d-maps-%d-reducers", maps, reducers), input: text, inBucket: true, goals: append(goals, requests),
		commands:  commands{kubereduce: fmt.Sprintf("coordinator run wordcount {in} {out} -numReduceTasks %d %s%s", reducers, flags, onBucket)},
		reference: awkWordCount("{in}/*"),
	}
}

// phase adds up the attempts that succeeded in one phase of kubereduce's run.
func (r result) phase(phase protocol.Phase) (tasks int, bytes int64, took time.Duration) {
	for _, attempt := range r.usage[kubereduce].attempts {
		if attempt.Task.Phase == phase && attempt.State == protocol.Succeeded {
			tasks, bytes, took = tasks+1, bytes+attempt.InputBytes, took+attempt.Ended.Sub(attempt.Started)
		}
	}
	return tasks, bytes, took
}

// readRate asks that a map task, from its start to its end, read at four times the cap on a connection.
func readRate(r result, _ map[string]result) string {
	_, bytes, took := r.phase(protocol.Map)
	rate, want := float64(bytes)/took.Seconds(), 4*float64(distant.BytesPerSecond)
	return verdict(rate >= want, "a task reads %.0f MB/s against %.0f", rate/1e6, want/1e6)
}

func taskRates(r result, _ map[string]result) string {
	rate := func(phase protocol.Phase) float64 {
		_, bytes, took := r.phase(phase)
		return float64(bytes) / took.Seconds() / 1e6
	}
	return fmt.Sprintf("a map takes in %.0f MB/s and a reducer %.0f", rate(protocol.Map), rate(protocol.Reduce))
}

// overlapped asks that the only reducer take under a quarter of what one request after another would.
func overlapped(r result, _ map[string]result) string {
	maps, _, _ := r.phase(protocol.Map)
	_, _, took := r.phase(protocol.Reduce)
	inTurn := time.Duration(maps) * distant.Latency
	return verdict(took < inTurn/4, "the reducer takes %.2f s against a quarter of %.1f s", took.Seconds(), inTurn.Seconds())
}

func requests(r result, _ map[string]result) string {
	maps, _, _ := r.phase(protocol.Map)
	reducers, _, _ := r.phase(protocol.Reduce)
	n := r.usage[kubereduce].requests
	return fmt.Sprintf("%d requests for %d x %d tasks, or %.1f a pair", n, maps, reducers, float64(n)/float64(maps*reducers))
}
