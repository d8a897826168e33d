package cli

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/kubereduce/kubereduce/internal/coordinator"
	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/input"
	"github.com/kubereduce/kubereduce/internal/runner"
	"github.com/kubereduce/kubereduce/internal/store"
)

const (
	clusterParallelism = 4
	terminationLog     = "/dev/termination-log"
)

func (s ClusterSettings) connect(ctx context.Context, connect runner.Connect) (runner.Cluster, error) {
	options := runner.ClusterOptions{Namespace: s.Namespace, Image: s.Image, ProgramImage: s.ProgramImage, OwnJob: s.OwnJob}
	var err error
	if options.StartTimeout, err = time.ParseDuration(cmp.Or(s.StartTimeout, "10m")); err != nil || options.StartTimeout <= 0 {
		return nil, failure.Usage.Errorf("-start-timeout is %q, but must be a duration such as 10m", s.StartTimeout)
	}
	if s.PodTemplate != "" {
		if options.PodTemplate, err = os.ReadFile(s.PodTemplate); err != nil {
			return nil, failure.Usage.Errorf("-pod-template: %w", err)
		}
	}
	return connect(ctx, options)
}

// checkShared refuses a local path that task pods could not see.
func checkShared(cluster runner.Cluster, job coordinator.Job) error {
	locations := []store.Location{job.Output, job.Work, job.Logs}
	for _, list := range job.Inputs {
		for _, pattern := range input.SplitList(list) {
			// One that does not parse is reported when the input is listed.
			location, _ := store.Parse(pattern, job.Base)
			locations = append(locations, location)
		}
	}
	if i := slices.IndexFunc(locations, func(l store.Location) bool { return l.IsLocal() && !cluster.Shares(l.String()) }); i >= 0 {
		return failure.Usage.Errorf("%s is a local path that task pods cannot see; use s3:// or gs://, a volume that they mount too, or -runner local", locations[i])
	}
	return nil
}

// tellKubernetes puts the outcome where kubectl describe shows it. Outside a pod there is no such file.
func tellKubernetes(outcome string) {
	const limit = 4096
	if file, err := os.OpenFile(terminationLog, os.O_WRONLY|os.O_TRUNC, 0); err == nil {
		_, _ = file.WriteString(outcome[:min(len(outcome), limit)])
		_ = file.Close()
	}
}

// leaveBeforeTheKill ends a coordinator that is still tidying up near the end of
// its pod's 30 seconds of grace. Its successor needs no tidying, and to be killed
// would count against the Job's backoffLimit.
func leaveBeforeTheKill(ctx context.Context, log *slog.Logger) {
	const limit = 15 * time.Second
	time.Sleep(limit)
	leave := func() { os.Exit(exitStatus(ctx, ctx.Err())) }
	time.AfterFunc(time.Second, leave) // it may be the log that is stuck
	log.Warn(fmt.Sprintf("Leaving without tidying up: %v, and that was %v ago", context.Cause(ctx), limit))
	leave()
}
