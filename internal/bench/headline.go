package main

import "fmt"

var headline = []workload{
	{
		name: "headline/delaycount", input: flights,
		commands: commands{kubereduce: delayCount, duckdb: duckDelayCount("'{in}'"), hadoop: hadoopJob("delaycount")},
		goals:    []goal{faster(5, duckdb)},
	},
	{
		name: "headline/wordcount", input: words,
		commands: commands{kubereduce: wordCount, duckdb: duckWordCount("{in}"), hadoop: hadoopJob("wordcount")},
		goals:    []goal{faster(2.5, duckdb)},
	},
	{
		name: "headline/sort-records", input: records, commands: sorts, order: byteOrder, sumMemory: true,
		goals: []goal{faster(2.5, duckdb, coreutils), leaner(duckdb, coreutils)},
	},
	{
		name: "headline/sort-urls", input: urls, commands: sorts, order: byteOrder, sumMemory: true,
		goals: []goal{faster(3, duckdb, coreutils)},
	},
	{
		name: "headline/streaming-python", input: fewerWords,
		commands: commands{kubereduce: pythonWordCount, coreutils: pythonPipeline},
		goals:    []goal{faster(2, coreutils)},
	},
	{
		name: "headline/streaming-cat", input: records, sumMemory: true,
		commands: commands{kubereduce: streaming + " -numReduceTasks 2 -mapper cat -reducer cat", coreutils: gnuSort + " {in} >{out}/part"},
		goals:    []goal{faster(2, coreutils)},
	},
	{
		name: "headline/five-lines", input: fiveLines,
		commands: commands{kubereduce: pythonWordCount, coreutils: pythonPipeline, hadoop: hadoopJob("wordcount")},
		goals:    []goal{faster(10, hadoop)},
	},
}

var sorts = commands{
	kubereduce: sortLines,
	duckdb:     duck("SELECT line FROM " + duckLines("{in}") + " ORDER BY line"),
	coreutils:  gnuSort + " {in} >{out}/part",
	hadoop:     hadoopJob("sort"),
}

const (
	delayCount = "coordinator run delaycount {in} {out} -numReduceTasks 2 -D workType=arrival"
	wordCount  = "coordinator run wordcount {in} {out} -numReduceTasks 2"
	sortLines  = "coordinator run sort {in} {out} -numReduceTasks 2 -sorted"
	streaming  = "coordinator run streaming -input {in} -output {out}"

	pythonMapper    = " -file scripts/mapper.py -mapper 'python3 mapper.py'"
	pythonReducer   = " -file scripts/reducer.py -reducer 'python3 reducer.py'"
	pythonWordCount = streaming + " -numReduceTasks 2" + pythonMapper + pythonReducer
	pythonPipeline  = "python3 scripts/mapper.py <{in} | " + gnuSort + " | python3 scripts/reducer.py >{out}/part"

	gnuSort = "sort --parallel={cores} -S 4G"
)

func hadoopJob(name string) string { return "java HadoopJobs " + name + " {in} {out} {cores}" }

// duck writes a query's rows as lines with tabs between the columns.
func duck(query string) string {
	return fmt.Sprintf(`duckdb -c "COPY (%s) TO '{out}/part' (HEADER false, DELIMITER '\t', QUOTE '', ESCAPE '')"`, query)
}

// duckLines reads whole lines, by way of a delimiter that no input holds.
func duckLines(files string) string {
	return "read_csv('" + files + "', columns={'line': 'VARCHAR'}, delim='|', quote='', escape='', header=false, auto_detect=false)"
}

func duckWordCount(files string) string {
	return duck("SELECT word, count(*) FROM (SELECT unnest(string_split(line, ' ')) AS word FROM " + duckLines(files) + ") GROUP BY word")
}

func duckDelayCount(source string) string { return duckDelays(source+", nullstr='NA'", "ArrDelay") }

// duckDelays counts early and punctual flights too, as delaycount does for its counters.
func duckDelays(source, column string) string {
	return duck(fmt.Sprintf("SELECT concat(Year, ',', Month), n FROM "+
		"(SELECT Year, Month, sign(%s) AS status, count(*) AS n FROM read_csv(%s) GROUP BY ALL) WHERE status = 1", column, source))
}
