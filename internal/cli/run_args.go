package cli

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/protocol"
)

// request is a parsed coordinator run. Its settings are the flags laid over the variables.
type request struct {
	runSettings
	// layers are the variables alone and then the flags alone, since job options merge rather than replace.
	layers [2]runSettings
	// warnings wait for the log, whose format is among the settings.
	warnings []string
}

func parseRun(args []string) (*request, error) {
	r := &request{}
	if err := readVariables(&r.layers[0]); err != nil {
		return nil, err
	}
	r.runSettings = r.layers[0]
	isStreaming := func(words []string) bool {
		return append(words[:len(words):len(words)], r.Job)[0] == protocol.StreamingJob
	}
	var words []string
	for _, settings := range []*runSettings{&r.runSettings, &r.layers[1]} {
		p := parser{options: optionsOf(settings), takesWords: isStreaming}
		var err error
		if words, r.warnings, err = p.parse(args); err != nil {
			return nil, err
		}
	}
	if err := checkVariables(&runSettings{}); err != nil {
		return nil, err
	}
	return r, r.takeWords(words)
}

var streamingJar = regexp.MustCompile(`streaming[^/]*\.jar$`)

// takeWords reads JOB INPUT... OUTPUT.
func (r *request) takeWords(words []string) error {
	flags := r.layers[1]
	if i := slices.IndexFunc(words, streamingJar.MatchString); i >= 0 && len(flags.Input) > 0 {
		return failure.Usage.Errorf("leave out %s: coordinator run streaming takes the place of hadoop jar and the jar", words[i])
	}
	if len(words) > 0 {
		r.Job, words = words[0], words[1:]
	}
	if r.Job == protocol.StreamingJob && len(words) > 0 && (len(flags.Input) > 0 || flags.Output != "") {
		return failure.Usage.Errorf("%q belongs to no option; put a command in quotes, as in -mapper 'python3 mapper.py'", words[0])
	}
	if last := len(words) - 1; flags.Output == "" && (last > 0 || last == 0 && len(flags.Input) > 0) {
		if r.Output, words = words[last], words[:last]; r.Output == "" {
			return failure.Usage.Errorf("the output is empty")
		}
	}
	if len(words) > 0 {
		r.Input = append(flags.Input, words...)
	}
	switch {
	case r.Job == "":
		return failure.Usage.Errorf("name a job: coordinator run JOB INPUT... OUTPUT; see coordinator run -help")
	case r.Job == protocol.StreamingJob && (len(r.Input) == 0 || r.Output == ""):
		return failure.Usage.Errorf("streaming needs both -input and -output")
	case len(r.Input) == 0 || r.Output == "":
		return failure.Usage.Errorf("name an input and an output: coordinator run %s INPUT... OUTPUT", r.Job)
	}
	return nil
}

// number reads a flag's whole number.
func number(flag, text string, fallback, least, most int) (int, error) {
	n, err := strconv.Atoi(cmp.Or(text, strconv.Itoa(fallback)))
	if err != nil || n < least || n > most {
		return 0, failure.Usage.Errorf("%s is %q, but must be a whole number from %d to %d", flag, text, least, most)
	}
	return n, nil
}

const defaultMemory = 512 << 20

func memoryOf(text string, fallback int64) (int64, error) {
	const least, most = 1 << 20, 1 << 40
	if text == "" {
		return fallback, nil
	}
	size, err := humanize.ParseBytes(text)
	if err != nil || size < least || size > most {
		return 0, failure.Usage.Errorf("-memory is %q, but must be a size from 1Mi to 1Ti, such as 512Mi", text)
	}
	return int64(size), nil
}
