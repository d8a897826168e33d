package protocol

import (
	"regexp"
	"strings"

	"github.com/kubereduce/kubereduce/internal/store"
)

// Names in an output folder and in a run's folder under _logs.
const (
	SuccessName   = "_SUCCESS"
	LogsName      = "_logs"
	TemporaryName = "_temporary"
	RecordName    = "run.json"
	CountersName  = "counters.json"
)

// Output lays out an output folder:
//
//	_logs/RUN/                       run.json, counters.json, task logs
//	_temporary/owners/OWNER[.beat]   who coordinates, and its heartbeat
//	_temporary/publish/ID            the parts that one set out to publish
//	_temporary/PLAN/plan.json        a run's plan, under the id of the run that made it
//	_temporary/PLAN/staged/          tickets of parts that wait to be published
//
// The [Work] folder is _temporary/PLAN too, unless the user chose another home.
type Output struct{ store.Location }

// Success returns the marker of a complete output.
func (o Output) Success() store.Location { return o.Join(SuccessName) }

// Logs returns the folder that holds a folder for each run.
func (o Output) Logs() store.Location { return o.Join(LogsName) }

// Record returns a run's run.json.
func (o Output) Record(run string) store.Location { return o.Join(LogsName, run, RecordName) }

// Counters returns a run's counters.json.
func (o Output) Counters(run string) store.Location { return o.Join(LogsName, run, CountersName) }

// Temporary returns the folder of unfinished runs.
func (o Output) Temporary() store.Location { return o.Join(TemporaryName) }

// Owners returns the folder of owner keys and heartbeats.
func (o Output) Owners() store.Location { return o.Join(TemporaryName, "owners") }

// Publications returns the folder of publish records.
func (o Output) Publications() store.Location { return o.Join(TemporaryName, "publish") }

// PlanDir returns the folder of one plan.
func (o Output) PlanDir(plan string) store.Location { return o.Join(TemporaryName, plan) }

// Plan returns the stored [Plan].
func (o Output) Plan(plan string) store.Location { return o.PlanDir(plan).Join("plan.json") }

// WorkPointer returns the file that names a plan's [Work] folder, if that is elsewhere.
func (o Output) WorkPointer(plan string) store.Location { return o.PlanDir(plan).Join("work.json") }

// Tickets returns the folder of a plan's staged parts.
func (o Output) Tickets(plan string) store.Location { return o.PlanDir(plan).Join("staged") }

// TicketName names the ticket of a file that an attempt or an owner stages.
func TicketName(stager, file string) string { return stager + "." + file }

// IsPartTicket reports whether a ticket is for a part rather than for a file of a coordinator's.
func IsPartTicket(name string) bool {
	_, file, _ := strings.Cut(name, ".")
	return IsPartName(file)
}

var partPattern = regexp.MustCompile(`^part-([mr]-)?\d{5,}(\.(gz|bz2|deflate|zst|snappy|lz4))?$`)

// IsPartName reports whether a job, ours or Hadoop's, writes files of this name.
func IsPartName(name string) bool { return partPattern.MatchString(name) }

// Work lays out the folder of a plan's intermediate data:
//
//	splits           each map task's share of the input
//	files/DIGEST     shipped files
//	inbox/ATTEMPT.*  an attempt's progress, and then its result
//	journal/N-OWNER  the rounds started and the results taken from the inbox
//	maps/ATTEMPT     a map attempt's sorted runs
//	choices/DIGEST   the map outputs that reducers are to read
type Work struct{ store.Location }

// Splits returns the object that holds every map task's splits.
func (w Work) Splits() store.Location { return w.Join("splits") }

// Files returns the folder of shipped files.
func (w Work) Files() store.Location { return w.Join("files") }

// Inbox returns the folder where attempts put their reports.
func (w Work) Inbox() store.Location { return w.Join("inbox") }

// Progress returns the [Report] that an attempt rewrites while it runs.
func (w Work) Progress(attempt string) store.Location { return w.Inbox().Join(attempt + ".progress") }

// Result returns the [Report] that is an attempt's last act.
func (w Work) Result(attempt string) store.Location { return w.Inbox().Join(attempt + ".result") }

// Journal returns the folder from which a successor learns what has happened.
func (w Work) Journal() store.Location { return w.Join("journal") }

// MapOutput returns the one object that a map attempt writes.
func (w Work) MapOutput(attempt string) store.Location { return w.Join("maps", attempt) }

// Choice returns a stored [Choice].
func (w Work) Choice(digest string) store.Location { return w.Join("choices", digest) }
