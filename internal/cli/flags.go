package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/kubereduce/kubereduce/internal/failure"
)

var errHelp = errors.New("help was asked for")

// option is a field of a settings struct: a string, a bool, lines or expressions. Its tags are
//
//	flag  its names on the command line, the usual one first
//	arg   what its value is called
//	desc  what it means
//	rule  "first" if a repeat is ignored, "words" if Streaming lets it take several words
//
// The standard flag package cannot do this job, since Hadoop's command lines
// have -Dname=value, and options anywhere among the arguments.
type option struct {
	reflect.StructField
	names []string
	value reflect.Value
}

// lines is a list: a repeated flag, or a variable with an item on each line.
type lines []string

// Decode implements envconfig.Decoder.
func (l *lines) Decode(text string) error {
	*l = strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
	return nil
}

// expressions is a repeated flag whose variable holds one item, of any number of lines.
type expressions lines

// Decode implements envconfig.Decoder.
func (e *expressions) Decode(text string) error {
	*e = expressions{text}
	return nil
}

func optionsOf(settings any) []option {
	var options []option
	value := reflect.ValueOf(settings).Elem()
	for _, field := range reflect.VisibleFields(value.Type()) {
		if !field.Anonymous && field.IsExported() {
			options = append(options, option{field, strings.Fields(field.Tag.Get("flag")), value.FieldByIndex(field.Index)})
		}
	}
	return options
}

func isHelpFlag(word string) bool {
	return slices.Contains([]string{"-h", "-help", "--help", "-info"}, word)
}

func isFlag(word string) bool { return len(word) > 1 && word[0] == '-' }

// parseFlags sets the fields that args name, over any values from variables, and returns the other words.
func parseFlags(settings any, args []string) (words []string, err error) {
	words, warnings, err := parser{options: optionsOf(settings), takesWords: func([]string) bool { return false }}.parse(args)
	for _, warning := range warnings {
		fmt.Fprintln(os.Stderr, "coordinator:", warning)
	}
	return words, err
}

type parser struct {
	options []option
	// takesWords reports, from the plain words so far, whether the "words" rule holds.
	takesWords func(words []string) bool
}

func (p parser) parse(args []string) (words, warnings []string, err error) {
	given := map[string]bool{}
	for len(args) > 0 {
		word := args[0]
		switch args = args[1:]; {
		case word == "--":
			return append(words, args...), warnings, nil
		case isHelpFlag(word) && !p.has(word):
			return nil, nil, errHelp
		case p.pastingFault(word) != nil:
			return nil, nil, p.pastingFault(word)
		case !isFlag(word):
			words = append(words, word)
			continue
		}
		o, values, err := p.find(word)
		if err != nil {
			return nil, nil, err
		}
		if values == nil && o.Type.Kind() != reflect.Bool {
			if len(args) == 0 {
				return nil, nil, failure.Usage.Errorf("%s needs a value: %[1]s %s", word, o.Tag.Get("arg"))
			}
			n := 1
			for o.Tag.Get("rule") == "words" && p.takesWords(words) && n < len(args) && !isFlag(args[n]) && p.pastingFault(args[n]) == nil {
				n++
			}
			values, args = args[:n], args[n:]
		}
		if given[o.Name] && o.Type.Kind() == reflect.String && o.value.String() != values[0] {
			warnings = append(warnings, fmt.Sprintf("-%s takes one value, so only the %s counts", o.names[0], cmp.Or(o.Tag.Get("rule"), "last")))
		}
		if err := o.set(values, given[o.Name]); err != nil {
			return nil, nil, err
		}
		given[o.Name] = true
	}
	return words, warnings, nil
}

func (p parser) has(flag string) bool {
	_, _, err := p.find(flag)
	return err == nil
}

// pastingFault names the harm that copying from a web page has done to a word, if any.
func (p parser) pastingFault(word string) error {
	trimmed, name := strings.TrimSpace(word), strings.TrimLeft(word, "-‐‑–—−")
	switch {
	case trimmed != word && (trimmed == "" || !isFlag(word) && isFlag(trimmed) && p.has(trimmed)):
		return failure.Usage.Errorf("the argument %q is empty or starts with a space; a backslash must be the very last character of its line", word)
	case name != "" && name != strings.TrimLeft(word, "-") && p.has("-"+name):
		name, _, _ = strings.Cut(name, "=")
		return failure.Usage.Errorf("-%s is written with a typographic dash; type a plain hyphen", name)
	}
	return nil
}

// find returns a flag's option, and its value if that is in the same word.
func (p parser) find(word string) (o option, values []string, err error) {
	flag := strings.TrimPrefix(word[1:], "-")
	name, value, hasValue := strings.Cut(flag, "=")
	if pair, ok := strings.CutPrefix(flag, "D"); ok && pair != "" {
		name, value, hasValue = "D", pair, true
	}
	var known []string
	for _, o := range p.options {
		if slices.Contains(o.names, name) {
			if hasValue {
				values = []string{value}
			}
			return o, values, nil
		}
		for _, name := range o.names {
			known = append(known, "-"+name)
		}
	}
	// A variable's name is a likely guess at its flag's, as with -reducers.
	advice := suggest("-"+name, known, "see -help")
	if i := slices.IndexFunc(p.options, func(o option) bool { return strings.EqualFold(o.Name, name) && len(o.names) > 0 }); i >= 0 {
		advice = "did you mean -" + p.options[i].names[0] + "?"
	}
	return o, nil, failure.Usage.Errorf("there is no option -%s; %s", name, advice)
}

func (o option) set(values []string, repeated bool) error {
	// An empty value is usually an unset shell variable, and must not fall back on a default.
	if o.Type != reflect.TypeFor[lines]() && slices.Contains(values, "") {
		return failure.Usage.Errorf("-%s was given an empty value", o.names[0])
	}
	switch field := o.value.Addr().Interface().(type) {
	case *lines, *expressions:
		if !repeated {
			o.value.SetZero()
		}
		o.value.Set(reflect.AppendSlice(o.value, reflect.ValueOf(values)))
	case *string:
		if !repeated || o.Tag.Get("rule") != "first" {
			*field = values[0]
		}
	case *bool:
		on, err := strconv.ParseBool(append(values, "true")[0])
		if err != nil {
			return failure.Usage.Errorf("-%s is %q, but must be true or false", o.names[0], values[0])
		}
		*field = on
	}
	return nil
}
