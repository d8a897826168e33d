package streaming

import (
	"bytes"
	"errors"
	"math"
	"regexp"
	"strings"

	"github.com/kubereduce/kubereduce/internal/conf"
	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/input"
)

const (
	nonZeroExitOption = "stream.non.zero.exit.is.failure"
	needsJVM          = "needs a JVM, which kubereduce does not have"
)

// classOptions would change the result, so they cannot be ignored.
var classOptions = strings.Fields(`
	mapred.mapper.class mapred.combiner.class mapred.reducer.class mapreduce.job.map.class mapreduce.job.combine.class
	mapreduce.job.reduce.class mapreduce.job.partitioner.class mapreduce.job.inputformat.class mapreduce.job.outputformat.class
	mapreduce.job.output.group.comparator.class stream.recordreader.class stream.io.identifier.resolver.class`)

// settings are a Streaming job's options, read and checked.
type settings struct {
	// A nil command passes records on unchanged.
	mapper, combiner, reducer *command
	aggregate                 bool

	ignoreInputKey                         bool
	keyValueSeparator                      byte
	mapInput, reduceInput                  lineFormat
	mapOutput, combineOutput, reduceOutput lineFormat

	order       order
	partitioner partitioner

	exitFails      bool
	reporterPrefix string
}

func settingsOf(c conf.Conf) (*settings, error) {
	options := c.Reader()
	s := &settings{
		keyValueSeparator: options.String(conf.KeyValueSeparator, "\t")[0],
		mapInput:          formatOf(options, "map", "input"),
		mapOutput:         formatOf(options, "map", "output"),
		reduceInput:       formatOf(options, "reduce", "input"),
		reduceOutput:      formatOf(options, "reduce", "output"),
		order:             orderOf(options),
		partitioner:       partitionerOf(options),
		exitFails:         options.Bool(nonZeroExitOption, true),
		reporterPrefix:    options.String("stream.stderr.reporter.prefix", "reporter:"),
	}
	inputFormat := conf.ClassName(options.String(conf.InputFormat, input.TextFormat))
	s.ignoreInputKey = options.Bool("stream.map.input.ignoreKey", inputFormat == input.TextFormat)
	s.combineOutput = combinerFormat(s.mapOutput, s.reduceOutput)

	for _, name := range classOptions {
		if options.Has(name) {
			options.Reject(name, "unset: Streaming takes commands and formats from its flags, and a class "+needsJVM)
		}
	}

	var mapperErr, combinerErr, reducerErr error
	s.mapper, mapperErr = commandOf("-mapper", options.String(conf.Mapper, ""), "IdentityMapper")
	reducer := options.String(conf.Reducer, "")
	if s.aggregate = strings.EqualFold(reducer, "aggregate") || conf.ClassName(reducer) == "aggregate.ValueAggregatorReducer"; !s.aggregate {
		s.combiner, combinerErr = commandOf("-combiner", options.String(conf.Combiner, ""), "IdentityReducer")
		s.reducer, reducerErr = commandOf("-reducer", reducer, "IdentityReducer")
	}
	// With no script at all, Hadoop's keys stay the numbers that the input format made.
	hasScript := s.mapper != nil || s.combiner != nil || s.reducer != nil || s.aggregate
	if !hasScript && inputFormat != input.KeyValueFormat && len(s.order.specs) == 0 && !s.partitioner.byFields {
		s.order, s.partitioner.byNumber = numericOrder(), true
	}
	return s, errors.Join(mapperErr, combinerErr, reducerErr, options.Err())
}

func formatOf(options *conf.Reader, phase, direction string) lineFormat {
	name := "stream." + phase + "." + direction
	io := strings.ToLower(options.String(name, "text"))
	if io != "text" && io != "keyonlytext" {
		options.Reject(name, "text or keyonlytext; typedbytes and rawbytes need a JVM")
	}
	return lineFormat{
		separator: []byte(options.String(name+".field.separator", "\t")),
		keyFields: max(1, options.Int("stream.num."+phase+".output.key.fields", 1, 0, math.MaxInt)),
		keyOnly:   io == "keyonlytext",
	}
}

// combinerFormat keeps the shape of the map's keys. Hadoop cuts a combiner's
// lines as a reducer's, which shortens a key of several fields.
func combinerFormat(mapOutput, reduceOutput lineFormat) lineFormat {
	format := lineFormat{separator: reduceOutput.separator, keyFields: 1, keyOnly: mapOutput.keyOnly, joined: true}
	if bytes.Equal(mapOutput.separator, format.separator) {
		format.keyFields = mapOutput.keyFields
	}
	return format
}

// javaClass matches a qualified class name, but not a script's such as org.count.py or my.job.R.
var javaClass = regexp.MustCompile(`^([a-z_][a-z0-9_]*\.){2,}[A-Z][\w$]*[a-z][\w$]{2,}$`)

func commandOf(flag, text, identity string) (*command, error) {
	switch {
	case text == "" || conf.ClassName(text) == identity && text != identity:
		return nil, nil
	case javaClass.MatchString(text):
		return nil, failure.Usage.Errorf("%s %s is a Java class, and %s", flag, text, needsJVM)
	}
	words := Words(text)
	if len(words) == 0 {
		return nil, failure.Usage.Errorf("%s %q names no command", flag, text)
	}
	return &command{text, words}, nil
}
