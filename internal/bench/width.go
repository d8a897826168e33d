package main

import (
	"fmt"
	"slices"
)

// width is the cases that a tuning for the headline would leave behind.
var width = slices.Concat(smallAndLarge([]workload{
	{
		name: "quoted-csv", input: quotedFlights,
		commands: commands{kubereduce: delayCount, duckdb: duckDelays("'{in}'", "ARR_DELAY")},
		// Each of the two cities holds a comma, which moves ARR_DELAY from 43 to 45.
		reference: awkDelayCount(3, 45) + " {in} >{out}/part",
	},
	{
		name: "gzip", input: flights.scaled(0.5).compressed("gzip"),
		commands: commands{kubereduce: delayCount, duckdb: duckDelayCount("'{in}'"), coreutils: "gzip -dc {in} | " + awkExpo + " >{out}/part"},
	},
	{
		name: "bzip2", input: flights.scaled(0.3).compressed("bzip2"),
		commands: commands{kubereduce: delayCount, coreutils: "bzip2 -dc {in} | " + awkExpo + " >{out}/part"},
	},
	{
		name: "small-files", input: fewerWords.inFiles(20_000),
		commands: commands{kubereduce: wordCount, duckdb: duckWordCount("{in}/*")}, reference: awkWordCount("{in}/*"),
	},
	{
		name: "1000-reducers", input: records.scaled(0.2), order: byteOrder,
		commands: commands{kubereduce: "coordinator run sort {in} {out} -sorted -numReduceTasks 1000", coreutils: sorts[coreutils]},
	},
	{
		name: "numeric-sort", input: scores, order: sameOrder,
		commands: commands{
			kubereduce: streaming + " -mapper cat -reducer cat -D stream.num.map.output.key.fields=2" +
				" -D mapreduce.job.output.key.comparator.class=org.apache.hadoop.mapreduce.lib.partition.KeyFieldBasedComparator" +
				" -D mapreduce.partition.keycomparator.options=-k2,2nr",
			coreutils: gnuSort + " -k2,2nr {in} >{out}/part",
		},
	},
	{
		name: "combiner", input: fewerWords,
		commands: commands{kubereduce: pythonWordCount + " -combiner 'python3 reducer.py'", coreutils: pythonPipeline},
	},
	{
		name: "aggregate", input: fewerWords,
		commands: commands{
			kubereduce: streaming + " -numReduceTasks 2 -file scripts/aggregate.py -mapper 'python3 aggregate.py' -reducer aggregate",
			coreutils:  pythonPipeline,
		},
	},
	{
		name: "map-only", input: fewerWords, order: sameOrder,
		commands: commands{kubereduce: streaming + " -numReduceTasks 0" + pythonMapper, coreutils: "python3 scripts/mapper.py <{in} >{out}/part"},
	},
	{
		name: "gzip-output", input: urls.scaled(0.5), order: byteOrder,
		commands: commands{
			kubereduce: sortLines + " -D mapreduce.output.fileoutputformat.compress=true" +
				" -D mapreduce.output.fileoutputformat.compress.codec=org.apache.hadoop.io.compress.GzipCodec",
			coreutils: gnuSort + " {in} | gzip >{out}/part.gz",
		},
	},
	{
		name: "counter-per-line", input: records.scaled(0.2), order: sameOrder,
		commands: commands{
			kubereduce: streaming + " -numReduceTasks 0 -file scripts/counting.py -mapper 'python3 counting.py'" +
				` -require 'counter("Bench", "LINES") == counter("Map input records")'`,
			coreutils: "python3 scripts/counting.py <{in} >{out}/part 2>/dev/null",
		},
	},
	{
		name: "struct-fold", input: flights,
		commands: commands{
			kubereduce: goJob("routes"),
			duckdb:     duck("SELECT Origin, Dest, count(*), sum(ArrDelay), max(ArrDelay) FROM " + duckFlown + " GROUP BY ALL"),
		},
		reference: awkFlown(`k = $17 "\t" $18; if (!n[k]++ || $15 > most[k]) most[k] = $15; sum[k] += $15`, `n[k], sum[k], most[k]`),
	},
	{
		name: "struct-reduce", input: flights,
		commands: commands{
			kubereduce: goJob("airports"),
			duckdb:     duck("SELECT Origin, count(*), sum(ArrDelay), count(DISTINCT TailNum) FROM " + duckFlown + " GROUP BY ALL"),
		},
		reference: awkFlown(`n[$17]++; sum[$17] += $15; planes[$17] += !seen[$17, $11]++`, `n[k], sum[k], planes[k]`),
	},
	countWords("plain-go-wordcount", words, goJob("words")),
	countWords("long-words", longWords, wordCount),
	countWords("distinct-words", distinctWords, wordCount),
}), []workload{
	fiveLineJob("width/five-lines/built-in", wordCount),
	fiveLineJob("width/five-lines/go-job", goJob("words")),
})

// smallAndLarge adds to each case one with a hundredth of the input, where fixed costs show.
func smallAndLarge(cases []workload) (both []workload) {
	for _, large := range cases {
		small := large
		small.name, small.input = "width/"+large.name+"/small", large.input.scaled(0.01)
		large.name = "width/" + large.name + "/large"
		both = append(both, small, large)
	}
	return both
}

func countWords(name string, text input, ours string) workload {
	return workload{name: name, input: text, commands: commands{kubereduce: ours, duckdb: duckWordCount("{in}")}, reference: awkWordCount("{in}")}
}

func fiveLineJob(name, ours string) workload {
	w := countWords(name, fiveLines, ours)
	w.commands[hadoop], w.goals = hadoopJob("wordcount"), []goal{faster(10, hadoop)}
	return w
}

func goJob(name string) string {
	return "coordinator run " + name + " -task built/jobs {in} {out} -numReduceTasks 2"
}

const duckFlown = "read_csv('{in}', nullstr='NA') WHERE ArrDelay IS NOT NULL"

// awkFlown runs step on each flight that arrived, then prints the columns for each key k of the array n.
func awkFlown(step, columns string) string {
	return fmt.Sprintf(`awk -F, -v 'OFS=\t' 'NR > 1 && $15 != "NA" { %s } END { for (k in n) print k, %s }' {in} >{out}/part`, step, columns)
}
