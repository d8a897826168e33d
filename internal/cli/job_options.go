package cli

import (
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/kubereduce/kubereduce/internal/conf"
	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/protocol"
)

// jobOptions merges all the ways to give a job option.
func (r *request) jobOptions(log *slog.Logger) (conf.Conf, error) {
	if len(r.Libjars) > 0 || len(r.Inputreader) > 0 {
		flag := "-libjars"
		if len(r.Libjars) == 0 {
			flag = "-inputreader"
		}
		return nil, failure.Usage.Errorf("%s needs a JVM, which kubereduce does not have", flag)
	}
	if r.Job != protocol.StreamingJob && r.Mapper+r.Combiner+r.Reducer+r.Partitioner != "" {
		return nil, failure.Usage.Errorf("-mapper, -combiner, -reducer and -partitioner are for the streaming job, not for %s", r.Job)
	}

	options := conf.Conf{}
	for _, layer := range r.layers {
		layer.Defines = append(layer.Defines, layer.Jobconf...)
		if err := layer.CodeSettings.addTo(options, log); err != nil {
			return nil, err
		}
		layer.HadoopSettings.addTo(options)
		setGiven(options, conf.Reduces, layer.Reducers)
	}
	if options[conf.Reducer] == "NONE" {
		delete(options, conf.Reducer)
		options[conf.Reduces] = "0"
	}

	var idle []string
	for _, o := range optionsOf(&r.HadoopSettings) {
		if o.Tag.Get("rule") == "idle" && !o.value.IsZero() {
			idle = append(idle, "-"+o.names[0])
		}
	}
	if idle = append(idle, options.WithoutEffect()...); len(idle) > 0 {
		log.Info("These options have no effect here: " + strings.Join(idle, ", "))
	}
	for _, warning := range append(r.warnings, options.Incomplete()...) {
		log.Warn(warning)
	}
	if err := options.Check(); err != nil {
		return nil, err
	}
	return options.Expanded()
}

func (s CodeSettings) addTo(options conf.Conf, log *slog.Logger) error {
	for _, path := range s.ConfFiles {
		data, err := os.ReadFile(path)
		if err == nil {
			err = options.AddXML(data)
		}
		if err != nil {
			return failure.Usage.Errorf("-conf %s: %w", path, err)
		}
	}
	var pairs []string
	for _, name := range s.Conf.Names() {
		pairs = append(pairs, name+"="+s.Conf[name])
	}
	for _, pair := range append(pairs, s.Defines...) {
		define(options, pair, log)
	}
	for _, pair := range s.Cmdenv {
		name, value, ok := strings.Cut(pair, "=")
		if !ok || name == "" {
			return failure.Usage.Errorf("-cmdenv takes NAME=VALUE")
		}
		options[conf.ScriptEnvPrefix+name] = value
	}
	setGiven(options, conf.Mapper, s.Mapper)
	setGiven(options, conf.Combiner, s.Combiner)
	setGiven(options, conf.Reducer, s.Reducer)
	return nil
}

func define(options conf.Conf, pair string, log *slog.Logger) {
	name, value, ok := strings.Cut(pair, "=")
	switch name = conf.Current(strings.TrimSpace(name)); {
	case !ok || name == "":
		log.Warn(fmt.Sprintf("-D %s is not NAME=VALUE, and is ignored", name))
	case value != "":
		options[name] = value
	default:
		if delete(options, name); strings.HasSuffix(name, ".separator") {
			log.Warn(fmt.Sprintf("An empty %s means a tab, as in Hadoop", name))
		}
	}
}

func (s HadoopSettings) addTo(options conf.Conf) {
	setGiven(options, conf.Partitioner, s.Partitioner)
	setGiven(options, conf.InputFormat, s.Inputformat)
	setGiven(options, conf.OutputFormat, s.Outputformat)
	for _, stage := range []string{"map.input", "map.output", "reduce.input", "reduce.output"} {
		setGiven(options, "stream."+stage, s.IO)
	}
	if s.LazyOutput {
		options[conf.LazyOutput] = "true"
	}
}

func setGiven(options conf.Conf, name, value string) {
	if value != "" {
		options[name] = value
	}
}
