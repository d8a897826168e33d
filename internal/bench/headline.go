package main

var headline = []workload{
	{
		name: "headline/delaycount", input: flights,
		commands:  commands{kubereduce: delayCount, duckdb: duckDelayCount("'{in}'"), hadoop: hadoopJob("delaycount")},
		reference: awkExpo + " {in} >{out}/part",
		goals:     []goal{faster(5, duckdb)},
	},
	{
		name: "headline/wordcount", input: words,
		commands:  commands{kubereduce: wordCount, duckdb: duckWordCount("{in}"), hadoop: hadoopJob("wordcount")},
		reference: awkWordCount("{in}"),
		goals:     []goal{faster(2.5, duckdb)},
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
