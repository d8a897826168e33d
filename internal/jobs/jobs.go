// Package jobs lists the jobs that are built in.
package jobs

import (
	"github.com/kubereduce/kubereduce/internal/jobs/delaycount"
	"github.com/kubereduce/kubereduce/internal/jobs/sort"
	"github.com/kubereduce/kubereduce/internal/jobs/streaming"
	"github.com/kubereduce/kubereduce/internal/jobs/wordcount"
	"github.com/kubereduce/kubereduce/internal/task"
)

// BuiltIn is the jobs of the stock task program.
var BuiltIn = []task.Definition{task.Definition(delaycount.Job), task.Definition(wordcount.Job), task.Definition(sort.Job), streaming.Job}
