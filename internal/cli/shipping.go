package cli

import (
	"cmp"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kubereduce/kubereduce/internal/conf"
	"github.com/kubereduce/kubereduce/internal/jobs/streaming"
	"github.com/kubereduce/kubereduce/internal/ship"
	"github.com/kubereduce/kubereduce/internal/store"
)

// shipment gathers what a job ships. Its error is sticky.
type shipment struct {
	// fill replaces ${YEAR} and the like.
	fill    func(string) (string, error)
	sources []ship.Source
	program *ship.Source
	err     error
}

func (s *shipment) source(text string, base store.Location) ship.Source {
	text, err := s.fill(text)
	location, parseErr := store.Parse(text, base)
	s.err = cmp.Or(s.err, err, parseErr)
	return ship.Source{Location: location, Name: location.Name()}
}

// addLists adds comma lists of LOCATION#NAME.
func (s *shipment) addLists(lists []string, base store.Location, archive bool) {
	for _, list := range lists {
		items := strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
		// A file's own name may hold a comma or a #.
		if _, err := os.Stat(list); err == nil {
			items = []string{list + "#"}
		}
		for _, item := range items {
			path, name := item, ""
			if i := strings.LastIndexByte(item, '#'); i >= 0 {
				path, name = item[:i], item[i+1:]
			}
			source := s.source(path, base)
			source.Name, source.Archive = cmp.Or(name, source.Name), archive
			s.sources = append(s.sources, source)
		}
	}
}

// addCode adds what the flags name, and shortens a command that starts with the path of a -file, as Hadoop does.
func (s *shipment) addCode(settings CodeSettings, options conf.Conf) {
	var here store.Location
	for _, path := range settings.File {
		source := s.source(path, here)
		s.sources = append(s.sources, source)
		for _, role := range commandOptions {
			first, _, _ := strings.Cut(options[role], " ")
			if named, err := store.Parse(first, here); err == nil && named.Real() == source.Location.Real() {
				options[role] = source.Name + options[role][len(first):]
			}
		}
	}
	s.addLists(settings.Files, here, false)
	s.addLists(settings.Archives, here, true)
	if settings.Task != "" {
		program := s.source(settings.Task, here)
		s.program = &program
	}
}

var commandOptions = []string{conf.Mapper, conf.Combiner, conf.Reducer}

// addForgotten adds the scripts that commands name by a relative path, and that have no -file.
func (s *shipment) addForgotten(options conf.Conf, log *slog.Logger) {
	for _, role := range commandOptions {
		for _, path := range streaming.LocalScripts(options[role]) {
			source, name := s.source(path, store.Location{}), filepath.Clean(path)
			// One that is shipped must run beside the files shipped with it.
			if i := slices.IndexFunc(s.sources, func(other ship.Source) bool { return other.Location == source.Location }); i >= 0 && name != source.Name {
				options[role] = strings.ReplaceAll(options[role], path, "./"+s.sources[i].Name)
				continue
			}
			if !filepath.IsLocal(name) {
				name = source.Name
				options[role] = strings.ReplaceAll(options[role], path, "./"+name)
			} else if slices.ContainsFunc(s.sources, func(other ship.Source) bool { return strings.HasPrefix(name+"/", other.Name+"/") }) {
				continue
			}
			source.Name = name
			s.sources = append(s.sources, source)
			log.Info(fmt.Sprintf("Shipping %s, which a command names but no -file does", path))
		}
	}
}

// checkProgram refuses a local -task binary that the tasks could not run. They check any other themselves.
func checkProgram(program *ship.Source, goos, goarch string) error {
	if program == nil || !program.Location.IsLocal() {
		return nil
	}
	if info, err := os.Stat(program.Location.String()); err != nil || info.IsDir() {
		return nil //nolint:nilerr // shipping it gives the better message
	}
	return ship.CheckProgram(program.Location.String(), program.Name, goos, goarch)
}
