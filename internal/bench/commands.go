package main

import "fmt"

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

var awkExpo = awkDelayCount(2, 15)

// awkDelayCount takes the numbers of two columns, and leaves input and output to the caller.
func awkDelayCount(month, delay int) string {
	return fmt.Sprintf(`awk -F, '$%d + 0 > 0 { n[$1 "," $%d]++ } END { for (k in n) print k "\t" n[k] }'`, delay, month)
}

func awkWordCount(files string) string {
	return "cat " + files + ` | awk '{ for (i = 1; i <= NF; i++) n[$i]++ } END { for (k in n) print k "\t" n[k] }' >{out}/part`
}
