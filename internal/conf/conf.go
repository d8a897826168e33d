// Package conf holds job options: what Hadoop users give with -D and -conf.
package conf

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/kubereduce/kubereduce/internal/failure"
)

// MaxSize limits the options as JSON, so that they fit in one environment variable.
const MaxSize = 64 << 10

// Conf maps an option's current name to its value.
type Conf map[string]string

// Set stores an option under its current name.
func (c Conf) Set(name, value string) { c[Current(name)] = value }

// Names returns the options' names in order.
func (c Conf) Names() []string { return slices.Sorted(maps.Keys(c)) }

// JSON returns the options as a JSON object.
func (c Conf) JSON() string {
	data, _ := json.Marshal(c) // a map of strings cannot fail
	return string(data)
}

// Decode reads a JSON object from an environment variable. Numbers and booleans count as their text.
func (c *Conf) Decode(text string) error {
	if text == "" {
		return nil
	}
	var object map[string]json.RawMessage
	if err := json.Unmarshal([]byte(text), &object); err != nil {
		return fmt.Errorf("not a JSON object: %w", err)
	}
	*c = Conf{}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		var value string
		if raw := object[name]; raw[0] == '{' || raw[0] == '[' {
			return fmt.Errorf("option %s must be a string, a number or a boolean", name)
		} else if json.Unmarshal(raw, &value) != nil {
			value = string(raw)
		}
		c.Set(name, value)
	}
	return nil
}

// Check refuses options that cannot reach a task unchanged.
func (c Conf) Check() error {
	for name, value := range c {
		if text := name + value; !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
			return failure.Usage.Errorf("option %q must be UTF-8 text with no NUL", name)
		}
	}
	if size := len(c.JSON()); size > MaxSize {
		return failure.Usage.Errorf("the options take %d bytes and the limit is %d; ship large values with -files", size, MaxSize)
	}
	return nil
}

var reference = regexp.MustCompile(`\$\{[^}$ ]+\}`)

// Expanded returns c with each ${name} of another option replaced by its value.
// Other references stay, as do those in commands and in -cmdenv. A secret is
// only expanded into another secret, or masking would miss it.
func (c Conf) Expanded() (Conf, error) {
	const maxDepth = 20 // Hadoop's
	expanded := maps.Clone(c)
	for name, value := range c {
		for depth := 0; !isLiteral(name); depth++ {
			var leaked string
			next := reference.ReplaceAllStringFunc(value, func(ref string) string {
				other := Current(ref[2 : len(ref)-1])
				replacement, ok := c[other]
				if !ok || other == name {
					return ref
				}
				if IsSecret(other) && !IsSecret(name) {
					leaked = other
				}
				return replacement
			})
			if leaked != "" {
				return nil, failure.Usage.Errorf("option %s would show the secret ${%s}; put \"secret\" in its name too", name, leaked)
			}
			if next == value {
				break
			}
			if depth == maxDepth || len(next) > MaxSize {
				return nil, failure.Usage.Errorf("option %s: its ${...} references never end", name)
			}
			value = next
		}
		expanded[name] = value
	}
	return expanded, nil
}

func isLiteral(name string) bool {
	return name == Mapper || name == Combiner || name == Reducer || strings.HasPrefix(name, ScriptEnvPrefix)
}
