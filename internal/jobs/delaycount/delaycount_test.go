package delaycount_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/kubereduce/kubereduce/internal/jobs/delaycount"
	"github.com/kubereduce/kubereduce/mr/mrtest"
)

// count returns the output and then the counters NOT_AVAILABLE, EARLY, SCHEDULED and DELAY.
func count(t *testing.T, options mrtest.Options, defines string) (string, error) {
	options.Conf = map[string]string{}
	for define := range strings.FieldsSeq(defines) {
		name, value, _ := strings.Cut(define, "=")
		options.Conf[name] = value
	}
	result, err := mrtest.Try(t, delaycount.Job, options)
	c := result.Counters["DelayTimeStatus"]
	return fmt.Sprint(result.Output, c["NOT_AVAILABLE"], c["EARLY"], c["SCHEDULED"], c["DELAY"]), err
}

func file(content string) mrtest.Options {
	return mrtest.Options{Input: map[string]string{"in.csv": content}}
}

// rows writes the same six flights in a format that takes year, month, delay and a city.
func rows(format string, delays ...string) (text string) {
	if delays == nil {
		delays = []string{"5", "12", "1", "-3", "0", "NA"}
	}
	for i, month := range []int{2, 10, 10, 2, 2, 2} {
		text += fmt.Sprintf(format+"%.0[4]s\n", 2008, month, delays[i], "Atlanta, GA")
	}
	return text
}

const (
	header = "Year,Month,DepDelay\n"
	plain  = "%d,%d,%s"
	expo   = "%d,%d,3,4,5,6,7,8,WN,10,N1,12,13,14,-9,%s,IAD"
	want   = "2008,10\t2\n2008,2\t1\n1 1 1 3"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("Year\tMonth\tDepDelay\r\n" + rows("%d\t%d\t%s"))
	top := "\ufeffFlights of 2008\nexported by Ann, in March\n\n" + header
	all := strings.SplitAfter(rows(plain), "\n")
	for name, c := range map[string]struct{ content, defines string }{
		"plain":                  {header + rows(plain), ""},
		"numbers in a title":     {"Flight delays, 2007, 2008\n" + header + rows(plain), ""},
		"no header":              {rows(expo), ""},
		"title, no header":       {"Flights\n" + rows(expo), ""},
		"bts":                    {`"CITY","DEP_DELAY_NEW","DEP_DELAY","MONTH","YEAR",` + "\n" + rows(`"%[4]s",9,%[3]s,%[2]d,%[1]d,`, "5.00", "12.00", "0.50", "-3.00", "-0.00", ""), ""},
		"kaggle":                 {"YEAR,MONTH,DEPARTURE_DELAY\n" + rows("%d,%02d,%s"), ""},
		"kaggle with dates":      {"FL_DATE,DEP_DELAY\n" + rows("%d-%02d-17,%s"), ""},
		"bts with dates":         {"FL_DATE,DEP_DELAY\n" + rows("%[2]d/17/%[1]d 12:00:00 AM,%[3]s"), ""},
		"r":                      {`"","year","month","dep_delay"` + "\n" + rows(`"1",`+plain, "5", "1e+02", "+1", "-3", "0", `\N`), ""},
		"r with row names":       {`"year","month","dep_delay"` + "\n" + rows(`"%[2]d%[3]s",%[1]d,%[2]d,%[3]s`), "skipBadRows=true"},
		"commas end the rows":    {`"id","year","month","dep_delay"` + "\n" + rows(`"%[2]d%[3]s",%[1]d,%[2]d,%[3]s,`), ""},
		"no header, padded":      {rows(expo + strings.Repeat(",", 20)), ""},
		"header respelt":         {header + strings.Join(all[:3], "") + "YEAR,MONTH,DEP_DELAY\n" + strings.Join(all[3:], ""), ""},
		"other layout by number": {rows("%d,%d,1,517,515,%s"), "column.departure=6"},
		"pandas":                 {header + rows("%d.0,%d.0,%s"), ""},
		"spreadsheet":            {header + rows(`"2,008",%[2]dE+00,%[3]s`, "5", "1.2E+01", "1", "(3)", "0", "NA"), ""},
		"all quoted":             {`"Year","Month","DepDelay","Say ""hi"", ok"` + "\n" + rows(`"%d","%d","%s","5'10"", %s"`), ""},
		"stray quotes":           {"A,B,Year,Month,DepDelay\n" + rows(`5'10",6'1",`+plain), ""},
		"semicolons":             {"Year;Month;DepDelay\n" + rows("%d;%d;%s", "5,5", "1.200,0", "0,1", "−3,0", "0,00", "NA"), ""},
		"spaces":                 {" Year , Month , Dep Delay \n" + rows(` %d , "%d" , %s `), ""},
		"utf-16":                 {utf16, ""},
		"lone CR":                {strings.ReplaceAll(header+rows(plain), "\n", "\r"), ""},
		"blank rows":             {"\n" + header + rows("\n,,\n  \n"+plain), ""},
		"joined by cat":          {top + strings.Join(all[:3], "") + top + strings.Join(all[3:], ""), ""},
		"korean by name":         {"연도,월,날짜,도착지연,출발지연\n" + rows("%d,%d,1,-9,%s"), "column.year=연도 column.month=월 column.departure=출발지연"},
		"korean by number":       {"연도,월,날짜,도착지연,출발지연\n" + rows("%d,%d,1,-9,%s"), "column.year=1 column.month=2 column.departure=5"},
		"delay by number":        {"연도,월,날짜,도착지연,출발지연\n" + rows("%d,%d,1,-9,%s"), "column.year=연도 column.month=2 column.departure=5"},
		"bare numbers":           {rows("%[3]s,%[2]d,%[1]d"), "column.year=3 column.month=2 column.departure=1"},
		"bad rows skipped":       {header + "2008,1\n" + rows(plain) + "2008,1,soon\n", "skipBadRows=true"},
	} {
		for _, splits := range []string{"1", "25"} {
			if got, err := count(t, file(c.content), "workType=departure mapreduce.job.maps="+splits+" "+c.defines); got != want || err != nil {
				t.Errorf("%s in %s splits: got %q and %v", name, splits, got, err)
			}
		}
	}
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	const skip = "workType=departure skipBadRows=true"
	for _, c := range []struct{ content, defines, want string }{
		{header, "x=y", "-D workType=departure or -D workType=arrival"},
		{header, "delayType=landing", "one of: departure, arrival"},
		{header, "delayType=arrival workType=departure", "different values"},
		{header + "2008,1,5\n2008,1,soon\n", "", `in.csv: cannot read the row at byte 29: the delay is "soon"`},
		{header + "2008,1,1.2.3\n", "", `the delay is "1.2.3"`},
		{header + "2008,1,-\n", "", `the delay is "-"`},
		{header + "2008,13,5\n", "", `the month is "13"`},
		{header + "2008,1.5,5\n", "", `the month is "1.5"`},
		{"Year,Month,DepDelay,Dist\n2008,1,5,9\n2008,1,9\n", "", "it has 3 cells and the header 4"},
		{"Year,Month,A,B,DepDelay,X\n2008,1,a,b,-5,7\n2008,1,5\" x,6\" y,-5,7,9\n", "", "it has 7 cells"},
		{"date,delay\n01/31/2019,5\n02/01/2019,7\n", "workType=departure column.date=1 column.departure=2", "year first"},
		{header + "NA,1,5\n", "", `the year is "NA"`},
		{header + "2008,1,5\n2008,1\n", "", "it has 2 cells"},
		{header + "2008,1,5\n2008,1,0,5\n", "", "columns may have shifted"},
		{header + "2008,1,5,\n2008,1,0,5\n", "", "columns may have shifted"},
		{header + "2008,1,\"5\n", "", "quote is never closed"},
		{header + "2008,1,5\nMonth,Year,DepDelay\n", skip, "byte 29: \"Month,Year,DepDelay\" is a header with other columns"},
		{header + "2008,1,5\nYear,Month,ArrDelay\n2008,1,5\n", skip, "is a header with other columns"},
		{header + "2008,1,5\nYear,Month,DepDelay,Dist\n", skip, "is a header with other columns"},
		{"a,b,c,d\n2008,1,5,0\na,b,d,c\n", skip + " column.year=1 column.month=2 column.departure=3", "is a header with other columns"},
		{header + "1,2008,1,5\n2,2008,1,\n", skip, "row.names=FALSE"},
		{header + `"1",2008,1,5`, skip + " column.departure=3", "row.names=FALSE"},
		{"2013,1,1,517,515,2,830,819,11,UA,1545,N14228,EWR,IAH,227,1400,5,15,2013-01-01T10:00:00Z\n", skip, "-D column.departure=NUMBER"},
		{"2015,1,1,4,AS,98,N407AS,ANC,SEA,0005,2354,-11,21,0015,205,194,169,1448,0404,4,0430,0408,-22,0,0,,,,,,\n", skip, "-D column.departure=NUMBER"},
		{rows(expo + strings.Repeat(",0", 13)), skip, "not laid out as the Data Expo's"},
		{"PK\x03\x04\n\x00\x00\x00a.csv\n" + header + rows(plain), skip, "not text: unpack"},
		{"BZh91AY&SY\xe3\x81\xc4\x9d\xf1\x17,\x9c,\xee\n\x00", "", "not text: unpack"},
		{"2008,1,3\n" + rows(expo), "", "row at byte 0"},
		{"FL_DATE,DEP_DELAY\n01/02/2008,5\n", "", "year first"},
		{"Year,Month,DepDelay,dep_delay\n", "", "columns 3 and 4"},
		{"연도,월,날짜,도착지연,출발지연\n2008,1,3,-14,8\n", "", "-D column.year=COLUMN -D column.month=COLUMN -D column.departure=COLUMN"},
		{"Year,Month,c,d,e,f,g,h,i,j,k,l,m,n,o,Distance,q\n" + rows(expo), "", "no column for the departure delay"},
		{rows(expo), "workType=departure column.departure=Late", "no column for the departure delay (Late)"},
	} {
		if _, err := count(t, file(c.content), cmp.Or(c.defines, "workType=departure")); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q with %q: got %v, want %q", c.content, c.defines, err, c.want)
		}
	}
}

// The files are the first 500,000 bytes of the Data Expo's 2008.csv and of a
// download from the Bureau of Transportation Statistics. They are not in the repository.
func TestRealFiles(t *testing.T) {
	dir := os.Getenv("KUBEREDUCE_TEST_DATA")
	if dir == "" {
		t.Skip("KUBEREDUCE_TEST_DATA is not set")
	}
	for _, c := range []struct{ name, kind, want string }{
		{"dataexpo-2008.csv", "departure", "2008,1\t3948\n90 791 346 3948"},
		{"dataexpo-2008.csv", "arrival", "2008,1\t3234\n104 1694 143 3234"},
		{"bts-2019-01.csv", "departure", "2019,1\t222\n6 854 27 222"},
		{"bts-2019-01.csv", "arrival", "2019,1\t304\n8 773 24 304"},
	} {
		if got, err := count(t, mrtest.Options{Paths: []string{filepath.Join(dir, c.name)}}, "mapreduce.job.maps=7 delayType="+c.kind); got != c.want || err != nil {
			t.Errorf("%s, %s: got %q and %v, want %q", c.name, c.kind, got, err, c.want)
		}
	}
}
