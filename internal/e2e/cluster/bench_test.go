//go:build cluster

package cluster_test

import (
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
)

// BenchmarkDemo times the demo from `helm install` to the counters in its log,
// and counts the coordinator's requests to the API server.
func BenchmarkDemo(b *testing.B) {
	requests := 0
	for b.Loop() {
		b.StopTimer()
		n := newNamespace(b)
		countRequests := n.meter("demo-kubereduce-coordinator")
		b.StartTimer()

		n.helm("install", "demo", chart, imageValues())
		for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
			if pods := n.pods(coordinators); len(pods) > 0 && strings.Contains(n.log(pods[0]), "\tDelayTimeStatus\n") {
				break
			}
			if time.Now().After(deadline) {
				b.Fatal("no counters came")
			}
		}

		b.StopTimer()
		n.succeeds()
		requests += countRequests()
		n.helm("uninstall", "demo")
		n.awaitNothingLeft()
		b.StartTimer()
	}
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s/op")
	b.ReportMetric(float64(requests)/float64(b.N), "requests/op")
	b.ReportMetric(0, "ns/op")
}

// meter gives an account a FlowSchema of its own, so that the API server counts its requests apart.
func (n *namespace) meter(account string) (finish func() int) {
	n.kubectl("create", "-f", n.file("flow.yaml", `
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: `+n.name+`}
spec:
  matchingPrecedence: 100
  priorityLevelConfiguration: {name: workload-low}
  rules:
    - subjects: [{kind: ServiceAccount, serviceAccount: {namespace: `+n.name+`, name: `+account+`}}]
      resourceRules: [{verbs: ["*"], apiGroups: ["*"], resources: ["*"], namespaces: ["*"], clusterScope: true}]
      nonResourceRules: [{verbs: ["*"], nonResourceURLs: ["*"]}]`))
	return func() int {
		pattern := regexp.MustCompile(`apiserver_flowcontrol_dispatched_requests_total\{flow_schema="` + n.name + `".*\} (\d+)`)
		match := pattern.FindStringSubmatch(n.kubectl("get", "--raw", "/metrics"))
		n.kubectl("delete", "flowschema", n.name)
		if match == nil {
			n.Fatal("the API server counted no request")
		}
		count, err := strconv.Atoi(match[1])
		n.check(err)
		return count
	}
}
