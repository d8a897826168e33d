package main

// program is a contestant.
type program string

const (
	kubereduce program = "kubereduce"
	duckdb     program = "duckdb"
	// coreutils is any shell pipeline: sort, gzip, awk or a bare script.
	coreutils program = "coreutils"
	hadoop    program = "hadoop"
	reference program = "the reference"
)

// commands holds a bash command for each contestant. It reads {in}, and writes
// files named part* in the folder {out}. {cores} is the number of cores.
type commands map[program]string

// workload is one row of the results.
type workload struct {
	// name starts with the group and a slash.
	name     string
	input    input
	commands commands
	// reference is an untimed command that gives the right lines, where no peer does.
	// Under byteOrder it need not sort them.
	reference string
	order     order
	goals     []goal

	// sumMemory also measures the sum over all of a contestant's processes.
	sumMemory bool
	// onDisk keeps the workload's files under -disk, and only while it runs.
	onDisk bool
	// inBucket puts the input and the output in a distant bucket, under the same names.
	inBucket bool
}
