package conf

import (
	"errors"
	"strconv"
	"strings"

	"github.com/kubereduce/kubereduce/internal/failure"
)

// Reader reads typed options and collects what is wrong with them, so that a
// user sees every mistake at once. An empty option counts as unset.
type Reader struct {
	conf Conf
	errs []error
}

// Reader returns a Reader of c.
func (c Conf) Reader() *Reader { return &Reader{conf: c} }

// Err returns all the mistakes found so far.
func (r *Reader) Err() error { return errors.Join(r.errs...) }

// Reject records that an option's value is not what it should be.
func (r *Reader) Reject(name, want string) {
	value := r.String(name, "")
	switch {
	case value == "":
		r.errs = append(r.errs, failure.Usage.Errorf("option %s is missing: give -D %s=VALUE, where VALUE is %s", name, name, want))
		return
	case IsSecret(name):
		value = Mask
	}
	r.errs = append(r.errs, failure.Usage.Errorf("option %s is %q, but must be %s", name, value, want))
}

// Has reports whether an option is set.
func (r *Reader) Has(name string) bool { return r.String(name, "") != "" }

// String returns an option as it was given.
func (r *Reader) String(name, fallback string) string {
	if value := r.conf[Current(name)]; value != "" {
		return value
	}
	return fallback
}

// Int returns a whole number from least to most.
func (r *Reader) Int(name string, fallback, least, most int) int {
	want := "a whole number from " + strconv.Itoa(least) + " to " + strconv.Itoa(most)
	return Parse(r, name, fallback, want, func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		if n < least || n > most {
			return 0, strconv.ErrRange
		}
		return n, err
	})
}

// Bool returns an option that is true or false.
func (r *Reader) Bool(name string, fallback bool) bool {
	return Parse(r, name, fallback, "true or false", strconv.ParseBool)
}

// Parse returns an option as parse reads it, less any spaces around it.
func Parse[T any](r *Reader, name string, fallback T, want string, parse func(string) (T, error)) T {
	if !r.Has(name) {
		return fallback
	}
	value, err := parse(strings.TrimSpace(r.String(name, "")))
	if err != nil {
		r.Reject(name, want)
		return fallback
	}
	return value
}
