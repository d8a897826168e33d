package cli

import (
	"cmp"
	"regexp"
	"strconv"
	"time"

	"github.com/kubereduce/kubereduce/internal/failure"
)

var (
	placeholder   = regexp.MustCompile(`\$\{[A-Z_]+\}`)
	offsetPattern = regexp.MustCompile(`^([-+]?)(?:(\d{1,5})d)?(\d.*)?$`)
	timeLayouts   = []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateTime, "2006-01-02 15:04", time.DateOnly}

	placeholderLayouts = map[string]string{"${YEAR}": "2006", "${MONTH}": "01", "${DAY}": "02", "${HOUR}": "15", "${MINUTE}": "04"}
)

// parseTime reads -time. One with no zone is in the fallback's.
func parseTime(text string, fallback time.Time) (time.Time, error) {
	if text == "" {
		return fallback, nil
	}
	for _, layout := range timeLayouts {
		if t, err := time.ParseInLocation(layout, text, fallback.Location()); err == nil {
			return t, nil
		}
	}
	return fallback, failure.Usage.Errorf("-time is %q, but must be like 2027-01-31 or 2027-01-31T02:00:00+09:00", text)
}

// shift applies -time-offset. Its days are calendar days.
func shift(t time.Time, offset string) (time.Time, error) {
	if match := offsetPattern.FindStringSubmatch(offset); match != nil {
		sign := match[1]
		days, _ := strconv.Atoi(sign + "0" + match[2])
		if rest, err := time.ParseDuration(sign + cmp.Or(match[3], "0")); err == nil {
			return t.AddDate(0, 0, days).Add(rest), nil
		}
	}
	return t, failure.Usage.Errorf("-time-offset is %q, but must be like -1d, -24h or -1d12h", offset)
}

// filler returns a function that fills the placeholders in a location.
func filler(t time.Time, run string) func(string) (string, error) {
	return func(text string) (filled string, err error) {
		filled = placeholder.ReplaceAllStringFunc(text, func(name string) string {
			if name == "${RUN}" {
				return run
			}
			if placeholderLayouts[name] == "" {
				err = failure.Usage.Errorf("%s in %s is none of ${YEAR}, ${MONTH}, ${DAY}, ${HOUR}, ${MINUTE} and ${RUN}", name, text)
			}
			return t.Format(placeholderLayouts[name])
		})
		return filled, err
	}
}
