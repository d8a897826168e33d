// Jobs holds the benchmark's Go jobs. They are written plainly, as a user would write them.
package main

import (
	"bytes"
	"strconv"

	"github.com/kubereduce/kubereduce/mr"
)

func main() { mr.Main(words, routes, airports) }

var words = mr.Define("words", func(*mr.Conf) (mr.Job[int64], error) {
	return mr.Job[int64]{
		Map: func(_ *mr.Task, in *mr.Split, out *mr.Emitter[int64]) error {
			for line := range in.Lines() {
				for word := range bytes.FieldsSeq(line) {
					out.Emit(word, 1)
				}
			}
			return nil
		},
		Fold: mr.Sum[int64],
	}, nil
})

type delays struct{ Flights, Total, Worst int }

// routes folds a struct that holds no pointers.
var routes = mr.Define("routes", func(*mr.Conf) (mr.Job[delays], error) {
	return mr.Job[delays]{
		Map: func(_ *mr.Task, in *mr.Split, out *mr.Emitter[delays]) error {
			var key []byte
			return eachArrival(in, func(cells [][]byte, delay int) {
				key = append(append(append(key[:0], cells[origin]...), '\t'), cells[destination]...)
				out.Emit(key, delays{Flights: 1, Total: delay, Worst: delay})
			})
		},
		Fold: func(a, b delays) delays {
			return delays{Flights: a.Flights + b.Flights, Total: a.Total + b.Total, Worst: max(a.Worst, b.Worst)}
		},
		Reduce: func(_ *mr.Task, in *mr.Records[delays], out *mr.Output) error {
			for route, d := range in.All() {
				out.Linef("%s\t%d\t%d\t%d", route, d.Flights, d.Total, d.Worst)
			}
			return nil
		},
	}, nil
})

type arrival struct {
	Plane string
	Delay int
}

// airports sends a struct with a string in it through the shuffle for every row.
var airports = mr.Define("airports", func(*mr.Conf) (mr.Job[arrival], error) {
	return mr.Job[arrival]{
		Map: func(_ *mr.Task, in *mr.Split, out *mr.Emitter[arrival]) error {
			return eachArrival(in, func(cells [][]byte, delay int) {
				out.Emit(cells[origin], arrival{Plane: string(cells[tailNumber]), Delay: delay})
			})
		},
		Reduce: func(_ *mr.Task, in *mr.Records[arrival], out *mr.Output) error {
			for airport, arrivals := range in.Groups() {
				flights, total, planes := 0, 0, map[string]bool{}
				for a := range arrivals.Values() {
					flights, total, planes[a.Plane] = flights+1, total+a.Delay, true
				}
				out.Linef("%s\t%d\t%d\t%d", airport, flights, total, len(planes))
			}
			return nil
		},
	}, nil
})

// Columns of the Data Expo's files, from 0.
const (
	tailNumber   = 10
	arrivalDelay = 14
	origin       = 16
	destination  = 17
)

// eachArrival passes over the header, and the flights that never arrived.
func eachArrival(in *mr.Split, visit func(cells [][]byte, delay int)) error {
	var cells [][]byte
	for line := range in.Lines() {
		cells = cells[:0]
		for cell := range bytes.SplitSeq(line, []byte(",")) {
			if cells = append(cells, cell); len(cells) > destination {
				break
			}
		}
		if in.Offset() == 0 || string(cells[arrivalDelay]) == "NA" {
			continue
		}
		delay, err := strconv.Atoi(string(cells[arrivalDelay]))
		if err != nil {
			return mr.Permanent(err)
		}
		visit(cells, delay)
	}
	return nil
}
