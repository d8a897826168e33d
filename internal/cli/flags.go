package cli

import (
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/kubereduce/kubereduce/internal/failure"
)

var errHelp = errors.New("help was asked for")

// option is a field of a settings struct: a string, a bool or lines. Its tags are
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
	return parser{options: optionsOf(settings), takesWords: func([]string) bool { return false }}.parse(args)
}

type parser struct {
	options []option
	// takesWords reports, from the plain words so far, whether the "words" rule holds.
	takesWords func(words []string) bool
}

func (p parser) parse(args []string) (words []string, err error) {
	given := map[string]bool{}
	for len(args) > 0 {
		word := args[0]
		switch args = args[1:]; {
		case word == "--":
			return append(words, args...), nil
		case isHelpFlag(word):
			return nil, errHelp
		case !isFlag(word):
			words = append(words, word)
			continue
		}
		o, values, err := p.find(word)
		if err != nil {
			return nil, err
		}
		if values == nil && o.Type.Kind() != reflect.Bool {
			if len(args) == 0 {
				return nil, failure.Usage.Errorf("%s needs a value: %[1]s %s", word, o.Tag.Get("arg"))
			}
			n := 1
			for o.Tag.Get("rule") == "words" && p.takesWords(words) && n < len(args) && !isFlag(args[n]) {
				n++
			}
			values, args = args[:n], args[n:]
		}
		if err := o.set(values, given[o.Name]); err != nil {
			return nil, err
		}
		given[o.Name] = true
	}
	return words, nil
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
	switch field := o.value.Addr().Interface().(type) {
	case *lines:
		if !repeated {
			*field = nil
		}
		*field = append(*field, values...)
	case *string:
		// An empty value is usually an unset shell variable, and must not fall back on a default.
		if values[0] == "" {
			return failure.Usage.Errorf("-%s was given an empty value", o.names[0])
		}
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
