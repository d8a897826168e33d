// Join is an example of a job of your own. It joins departures to airports by
// airport code, and lists each airport's departures, the most delayed first.
//
//	go build -o join ./examples/join
//	coordinator run join -task ./join -D minDelay=15 examples/join/data out
package main

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/kubereduce/kubereduce/mr"
	"github.com/kubereduce/kubereduce/mr/tuple"
)

// A key is the airport's code and then one of these, so that a reducer meets an
// airport before its departures and need keep nothing else in memory.
const (
	airportRow = iota
	departureRow
)

type row struct {
	Kind int
	// Name is that of the airport or of the flight.
	Name  string
	Delay int
}

var join = mr.Define("join", func(c *mr.Conf) (mr.Job[row], error) {
	minDelay := c.Int("minDelay", 0)
	return mr.Job[row]{
		Map: func(_ *mr.Task, in *mr.Split, out *mr.Emitter[row]) error {
			if strings.HasPrefix(in.Name(), "airports") {
				return mapAirports(in, out)
			}
			return mapDepartures(in, out, minDelay)
		},
		Group:  tuple.Prefix(1),
		Reduce: reduce,
	}, nil
})

func main() { mr.Main(join) }

// mapAirports reads lines of code,name.
func mapAirports(in *mr.Split, out *mr.Emitter[row]) error {
	var key tuple.Key
	for line := range in.Lines() {
		if isHeader := in.Offset() == 0; !isHeader && len(line) > 0 {
			code, name, _ := bytes.Cut(line, []byte(","))
			out.Emit(key.Reset().Bytes(code).Int(airportRow).Encoded(), row{Kind: airportRow, Name: string(name)})
		}
	}
	return nil
}

// mapDepartures reads lines of code,flight,delay.
func mapDepartures(in *mr.Split, out *mr.Emitter[row], minDelay int) error {
	var key tuple.Key
	for line := range in.Lines() {
		if isHeader := in.Offset() == 0; isHeader || len(line) == 0 {
			continue
		}
		code, rest, _ := bytes.Cut(line, []byte(","))
		flight, minutes, _ := bytes.Cut(rest, []byte(","))
		delay, err := strconv.Atoi(string(minutes))
		if err != nil {
			return mr.Permanent(fmt.Errorf("the delay at byte %d: %w", in.Offset(), err))
		}
		if delay >= minDelay {
			key.Reset().Bytes(code).Int(departureRow).Int(int64(delay)).Descending()
			out.Emit(key.Encoded(), row{Kind: departureRow, Name: string(flight), Delay: delay})
		}
	}
	return nil
}

func reduce(t *mr.Task, in *mr.Records[row], out *mr.Output) error {
	unmatched := t.Counter("Join", "UNKNOWN_AIRPORT")
	for key, rows := range in.Groups() {
		code, airport := tuple.Read(key).Text(), ""
		for r := range rows.Values() {
			switch {
			case r.Kind == airportRow:
				airport = r.Name
			case airport == "":
				unmatched.Add(1)
			default:
				out.Linef("%s\t%s\t%s\t%d", code, airport, r.Name, r.Delay)
			}
		}
	}
	return nil
}
