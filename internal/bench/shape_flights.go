package main

import (
	"bytes"
	"math/rand/v2"
	"strconv"
)

const expoHeader = "Year,Month,DayofMonth,DayOfWeek,DepTime,CRSDepTime,ArrTime,CRSArrTime,UniqueCarrier,FlightNum,TailNum," +
	"ActualElapsedTime,CRSElapsedTime,AirTime,ArrDelay,DepDelay,Origin,Dest,Distance,TaxiIn,TaxiOut,Cancelled,CancellationCode," +
	"Diverted,CarrierDelay,WeatherDelay,NASDelay,SecurityDelay,LateAircraftDelay\n"

type flight struct {
	month, day, number, minutes  int
	departure, arrival           int // clock times, as in 1745
	departureDelay, arrivalDelay int
	carrier, origin, destination string
	cancelled                    bool
}

// timetable returns a year's flights month by month, as the real files have them.
func timetable(random *rand.Rand, lines int) func(i int) flight {
	codes := make([]string, 300)
	for i := range codes {
		codes[i] = string(bytes.ToUpper(appendLetters(nil, random, 3)))
	}
	airport := zipf(random, len(codes))
	clock := func() int { return 100*(5+random.IntN(19)) + random.IntN(60) }
	return func(i int) flight {
		delay := int(random.ExpFloat64()*20) - 12
		return flight{
			month: 1 + 12*i/lines, day: 1 + random.IntN(28), number: 1 + random.IntN(7000), minutes: 45 + random.IntN(200),
			departure: clock(), arrival: clock(), departureDelay: delay, arrivalDelay: delay + random.IntN(21) - 12,
			carrier: codes[random.IntN(20)][:2], origin: codes[airport()], destination: codes[airport()],
			cancelled: random.IntN(50) == 0,
		}
	}
}

// row is CSV in which a comma follows every cell.
type row []byte

func (r row) text(cells ...string) row {
	for _, cell := range cells {
		r = append(append(r, cell...), ',')
	}
	return r
}

func (r row) numbers(cells ...int) row {
	for _, cell := range cells {
		r = append(strconv.AppendInt(r, int64(cell), 10), ',')
	}
	return r
}

// numbersIf writes NA for each cell unless they are known.
func (r row) numbersIf(known bool, cells ...int) row {
	if known {
		return r.numbers(cells...)
	}
	for range cells {
		r = r.text("NA")
	}
	return r
}

// expoRows have the 29 columns of the Data Expo's airline files.
func expoRows(random *rand.Rand, lines int) func([]byte, int) []byte {
	next := timetable(random, lines)
	return func(dst []byte, i int) []byte {
		f := next(i)
		flew := !f.cancelled
		r := row(dst).numbers(2008, f.month, f.day, 1+f.day%7).
			numbersIf(flew, f.departure).numbers(f.departure/5*5).numbersIf(flew, f.arrival).numbers(f.arrival/5*5).
			text(f.carrier).numbers(f.number).text("N"+strconv.Itoa(100+f.number%900)+f.carrier).
			numbersIf(flew, f.minutes+f.arrivalDelay-f.departureDelay).numbers(f.minutes).
			numbersIf(flew, f.minutes-20, f.arrivalDelay, f.departureDelay).
			text(f.origin, f.destination).numbers(f.minutes*7).numbersIf(flew, 3+f.number%9, 8+f.number%17)
		if flew {
			r = r.text("0,,0")
		} else {
			r = r.text("1,A,0")
		}
		r = r.numbersIf(flew && f.arrivalDelay >= 15, f.arrivalDelay/2, 0, f.arrivalDelay/4, 0, f.arrivalDelay/4)
		return r[:len(r)-1]
	}
}
