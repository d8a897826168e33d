package javatext_test

import (
	"math"
	"testing"

	"github.com/kubereduce/kubereduce/internal/javatext"
)

func TestAppendFloat(t *testing.T) {
	for want, f := range map[string]float64{
		"0.0": 0, "-0.0": math.Copysign(0, -1), "9999999.0": 9999999, "1.0E7": 1e7, "1.00000005E7": 10000000.5,
		"0.001": 1e-3, "-5.0E-4": -5e-4, "1.5E300": 1.5e300, "NaN": math.NaN(), "-Infinity": math.Inf(-1),
	} {
		if got := string(javatext.AppendFloat([]byte("1.E "), f, 64)); got != "1.E "+want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
