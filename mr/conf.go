package mr

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kubereduce/kubereduce/internal/conf"
	"github.com/kubereduce/kubereduce/internal/task"
)

// Conf gives a job its -D options and side files. A getter returns its fallback
// for an option that is unset. One that is malformed ends the job once setup
// returns, with an error that lists every such option.
type Conf struct {
	task    *task.Task
	options *conf.Reader
}

// Has reports whether an option is set.
func (c *Conf) Has(name string) bool { return c.options.Has(name) }

// Require ends the job unless the options are set.
func (c *Conf) Require(names ...string) {
	for _, name := range names {
		if !c.Has(name) {
			c.options.Reject(name, "anything but empty")
		}
	}
}

// String returns an option as it was given.
func (c *Conf) String(name, fallback string) string { return c.options.String(name, fallback) }

// Int returns an option that is a whole number.
func (c *Conf) Int(name string, fallback int) int {
	return conf.Parse(c.options, name, fallback, "a whole number", strconv.Atoi)
}

// Float returns an option that is a number.
func (c *Conf) Float(name string, fallback float64) float64 {
	return conf.Parse(c.options, name, fallback, "a number", func(text string) (float64, error) { return strconv.ParseFloat(text, 64) })
}

// Bool returns an option that is true or false.
func (c *Conf) Bool(name string, fallback bool) bool { return c.options.Bool(name, fallback) }

// Duration returns an option such as 90s or 1h30m.
func (c *Conf) Duration(name string, fallback time.Duration) time.Duration {
	return conf.Parse(c.options, name, fallback, "a duration such as 90s", time.ParseDuration)
}

// Choice returns an option that must be one of valid, in any letter case. With
// an empty fallback it is required.
func (c *Conf) Choice(name, fallback string, valid ...string) string {
	value := strings.TrimSpace(c.String(name, fallback))
	i := slices.IndexFunc(valid, func(choice string) bool { return strings.EqualFold(choice, value) })
	if i < 0 {
		c.options.Reject(name, "one of: "+strings.Join(valid, ", "))
		return fallback
	}
	return valid[i]
}

// SideFile returns the local path of something shipped with -files or -archives.
func (c *Conf) SideFile(name string) (string, error) {
	path := filepath.Join(c.task.Dir, name)
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("the job needs the side file %s; ship it with -files", name)
	}
	return path, nil
}
