package main

import (
	"testing"

	"github.com/kubereduce/kubereduce/mr/mrtest"
)

func TestJoin(t *testing.T) {
	result := mrtest.Run(t, join, mrtest.Options{
		Input: map[string]string{
			"airports.csv":   "code,name\nDEN,Denver\n",
			"departures.csv": "code,flight,delay\nDEN,XX1,20\nZZZ,XX2,50\nDEN,XX3,130\nDEN,XX4,5\n",
		},
		Conf: map[string]string{"minDelay": "15"},
	})
	if want := "DEN\tDenver\tXX3\t130\nDEN\tDenver\tXX1\t20\n"; result.Output != want {
		t.Errorf("got %q, want %q", result.Output, want)
	}
	if got := result.Counters["Join"]["UNKNOWN_AIRPORT"]; got != 1 {
		t.Errorf("got %d unknown airports, want 1", got)
	}
}
