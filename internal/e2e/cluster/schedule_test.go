//go:build cluster

package cluster_test

import (
	"regexp"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
)

func TestScheduledRunFailsAndIsRerunForTheSameTime(t *testing.T) {
	n := mostlyWaiting(t)
	notes := n.install(`
schedule: "* * * * *"
timeZone: Asia/Seoul
timeOffset: -1d
job: wordcount
input: BUCKET/in
output: BUCKET/${YEAR}-${MONTH}-${DAY}/${HOUR}${MINUTE}`)
	n.await("a scheduled run", func() bool { return len(n.jobs(runs)) > 0 })
	n.kubectl("patch", "cronjob", "demo-kubereduce", "-p", `{"spec": {"suspend": true}}`)
	scheduled, err := time.Parse(time.RFC3339, n.jobs(runs)[0].Annotations[batchv1.CronJobScheduledTimestampAnnotation])
	n.check(err)
	yesterday := scheduled.In(time.FixedZone("Seoul", 9*60*60)).AddDate(0, 0, -1)

	log := n.failsForGood() // The input has not arrived.
	rerun := regexp.MustCompile(`kubectl -n .*\n$`).FindString(log)
	if rerun == "" {
		n.Fatalf("the log does not end with a command:\n%s", log)
	}
	n.upload(n.file("in", "late late\n"), "in")
	n.run("sh", "-c", rerun)
	n.succeeds()
	n.equal("the output", n.parts(n.s3(yesterday.Format("2006-01-02/1504"))), "late\t2\n")

	// A run by hand has no scheduled time, and goes by the clock in UTC.
	n.contains(n.paste(notes), counter("Map input records", 1))
	jobs := n.jobs(runs)
	n.equal("the output", n.parts(n.s3(jobs[len(jobs)-1].CreationTimestamp.UTC().AddDate(0, 0, -1).Format("2006-01-02/1504"))), "late\t2\n")
}
