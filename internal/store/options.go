package store

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// options are one bucket's settings, already checked.
type options struct {
	values url.Values
	timing timing
}

// flag returns a true-or-false option.
func (o options) flag(name string, otherwise bool) bool {
	if value, err := strconv.ParseBool(o.values.Get(name)); err == nil {
		return value
	}
	return otherwise
}

// optionChecks has a check for each option of each scheme. Where gocloud has
// an option, the name is gocloud's.
var optionChecks = map[string]map[string]func(string) error{
	S3: {
		"accelerate":                   checkBool,
		"anonymous":                    checkBool,
		"dualstack":                    checkBool,
		"endpoint":                     checkEndpoint,
		"fips":                         checkBool,
		"idle_timeout":                 checkDuration,
		"kmskeyid":                     checkText,
		"profile":                      checkText,
		"region":                       checkText,
		"request_checksum_calculation": checkOneOf("when_supported", "when_required"),
		"response_checksum_validation": checkOneOf("when_supported", "when_required"),
		"retry_for":                    checkDuration,
		"role":                         checkText,
		"role_duration":                checkDuration,
		"role_external_id":             checkText,
		"role_session_name":            checkText,
		"ssetype":                      checkOneOf("AES256", "aws:kms", "aws:kms:dsse"),
		"use_path_style":               checkBool,
		"web_identity_token_file":      checkText,
	},
	GCS: {
		"anonymous":    checkBool,
		"endpoint":     checkEndpoint,
		"idle_timeout": checkDuration,
		"kmskeyid":     checkText,
		"retry_for":    checkDuration,
	},
}

// parseBucket never repeats a value in its error, since one may be a secret.
func parseBucket(text string) (Location, options, error) {
	name, query, _ := strings.Cut(strings.TrimSpace(text), "?")
	root, err := Parse(name, Location{})
	if err != nil || root.IsLocal() || !root.IsRoot() {
		return Location{}, options{}, errors.New("-bucket takes s3://NAME?option=value or gs://NAME?option=value, with no path or credentials")
	}
	values, err := url.ParseQuery(query)
	if err != nil {
		return Location{}, options{}, fmt.Errorf("-bucket %s: write options as ?a=1&b=2, with %% and ; percent-encoded", name)
	}
	checks := optionChecks[root.Scheme]
	for _, option := range slices.Sorted(maps.Keys(values)) {
		check, known := checks[option]
		if !known {
			err = fmt.Errorf("is unknown; use %s", strings.Join(slices.Sorted(maps.Keys(checks)), ", "))
		} else {
			err = check(values.Get(option))
		}
		if err != nil {
			return Location{}, options{}, fmt.Errorf("-bucket %s: option %q %w", name, option, err)
		}
	}
	opts := options{values: values}
	opts.timing.idle, _ = time.ParseDuration(values.Get("idle_timeout"))
	opts.timing.patience, _ = time.ParseDuration(values.Get("retry_for"))
	return root, opts, nil
}

func checkText(value string) error {
	if value == "" {
		return errors.New("needs a value")
	}
	return nil
}

func checkBool(value string) error {
	if _, err := strconv.ParseBool(value); err != nil {
		return errors.New("must be true or false")
	}
	return nil
}

func checkDuration(value string) error {
	if d, err := time.ParseDuration(value); err != nil || d <= 0 {
		return errors.New("must be a time such as 30s")
	}
	return nil
}

func checkEndpoint(value string) error {
	if u, err := url.Parse(value); err != nil || u.Host == "" || u.User != nil || u.Scheme != "http" && u.Scheme != "https" {
		return errors.New("must be http://HOST[:PORT] or https://HOST[:PORT], with no credentials")
	}
	return nil
}

func checkOneOf(valid ...string) func(string) error {
	return func(value string) error {
		if !slices.Contains(valid, value) {
			return fmt.Errorf("must be one of %s", strings.Join(valid, ", "))
		}
		return nil
	}
}
