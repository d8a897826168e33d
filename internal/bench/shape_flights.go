package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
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

func (f flight) tail() string { return "N" + strconv.Itoa(100+f.number%900) + f.carrier }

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
			text(f.carrier).numbers(f.number).text(f.tail()).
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

// btsDiversions is the number of diverted landings that a row has columns for, nearly always empty.
const btsDiversions = 5

func btsHeader() string {
	place := "%[1]s_AIRPORT_ID %[1]s_AIRPORT_SEQ_ID %[1]s_CITY_MARKET_ID %[1]s %[1]s_CITY_NAME %[1]s_STATE_ABR %[1]s_STATE_FIPS %[1]s_STATE_NM %[1]s_WAC "
	times := "CRS_%[1]s_TIME %[1]s_TIME %[1]s_DELAY %[1]s_DELAY_NEW %[1]s_DEL15 %[1]s_DELAY_GROUP %[1]s_TIME_BLK "
	names := strings.Fields("YEAR QUARTER MONTH DAY_OF_MONTH DAY_OF_WEEK FL_DATE OP_UNIQUE_CARRIER OP_CARRIER_AIRLINE_ID OP_CARRIER TAIL_NUM OP_CARRIER_FL_NUM " +
		fmt.Sprintf(place, "ORIGIN") + fmt.Sprintf(place, "DEST") +
		fmt.Sprintf(times, "DEP") + "TAXI_OUT WHEELS_OFF WHEELS_ON TAXI_IN " + fmt.Sprintf(times, "ARR") +
		"CANCELLED CANCELLATION_CODE DIVERTED CRS_ELAPSED_TIME ACTUAL_ELAPSED_TIME AIR_TIME FLIGHTS DISTANCE")
	for n := range btsDiversions {
		for name := range strings.FieldsSeq("AIRPORT AIRPORT_ID AIRPORT_SEQ_ID WHEELS_ON TOTAL_GTIME LONGEST_GTIME WHEELS_OFF TAIL_NUM") {
			names = append(names, fmt.Sprintf("DIV%d_%s", n+1, name))
		}
	}
	return string(row{}.quoted(names...)) + "\n"
}

func (r row) quoted(cells ...string) row {
	for _, cell := range cells {
		r = append(append(append(r, '"'), cell...), '"', ',')
	}
	return r
}

// decimalsIf leaves the cells empty unless they are known.
func (r row) decimalsIf(known bool, cells ...int) row {
	for _, cell := range cells {
		if known {
			r = append(strconv.AppendInt(r, int64(cell), 10), ".00"...)
		}
		r = append(r, ',')
	}
	return r
}

func (r row) place(code string) row {
	id := 10_000 + 26*int(code[0]) + int(code[1])
	return r.numbers(id, 100*id+7, 20_000+id).quoted(code, code+" City, "+code[:2], code[:2], "13", "North "+code).numbers(34)
}

func (r row) times(flew bool, clock, delay int) row {
	return r.quoted(strconv.Itoa(clock/5*5), strconv.Itoa(clock)).
		decimalsIf(flew, delay, max(0, delay), min(1, max(0, delay/15))).numbers(delay / 15).quoted("1600-1659")
}

// btsRows are like a download from the Bureau of Transportation Statistics:
// text in quotes, commas inside them, decimals, and a comma at the end.
func btsRows(random *rand.Rand, lines int) func([]byte, int) []byte {
	next := timetable(random, lines)
	diversions := strings.Repeat(`"",,,"",,,"","",`, btsDiversions)
	return func(dst []byte, i int) []byte {
		f := next(i)
		flew := !f.cancelled
		r := row(dst).numbers(2019, (f.month+2)/3, f.month, f.day, 1+f.day%7).text(fmt.Sprintf("2019-%02d-%02d", f.month, f.day)).
			quoted(f.carrier).numbers(20_363).quoted(f.carrier, f.tail(), strconv.Itoa(f.number)).place(f.origin).place(f.destination).
			times(flew, f.departure, f.departureDelay).
			decimalsIf(flew, 8+f.number%17).quoted(strconv.Itoa(f.departure), strconv.Itoa(f.arrival)).decimalsIf(flew, 3+f.number%9).
			times(flew, f.arrival, f.arrivalDelay).
			decimalsIf(flew, 0).quoted("").decimalsIf(flew, 0, f.minutes, f.minutes+f.arrivalDelay-f.departureDelay, f.minutes-20, 1, f.minutes*7)
		return append(r, diversions...)
	}
}
