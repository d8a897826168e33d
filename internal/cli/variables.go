package cli

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/kelseyhightower/envconfig"

	"github.com/kubereduce/kubereduce/internal/failure"
)

const variablePrefix = "MR"

// readVariables fills settings from the environment, where empty means unset.
func readVariables(settings any) error {
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); value == "" && strings.HasPrefix(name, variablePrefix+"_") {
			_ = os.Unsetenv(name) // it exists, so its name is valid
		}
	}
	err := envconfig.Process(variablePrefix, settings)
	// envconfig's own message would echo the value, which may hold a secret.
	if parseErr, ok := errors.AsType[*envconfig.ParseError](err); ok {
		return failure.Usage.Errorf("%s is malformed: %w", parseErr.KeyName, parseErr.Err)
	}
	return err
}

// variablesOf returns the variable of each field of settings that has one.
func variablesOf(settings any) map[string]string {
	var listing bytes.Buffer
	_ = envconfig.Usagef(variablePrefix, settings, &listing, "{{range .}}{{.Name}} {{.Key}}\n{{end}}") // both arguments are ours
	variables := map[string]string{}
	for line := range strings.Lines(listing.String()) {
		field, variable, _ := strings.Cut(strings.TrimSpace(line), " ")
		variables[field] = variable
	}
	return variables
}

// checkVariables refuses a misspelt variable, which would otherwise be ignored.
func checkVariables(settings any) error {
	var known []string
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		// Kubernetes makes variables like these for a Service whose name starts with mr.
		if !strings.HasPrefix(name, variablePrefix+"_") || strings.Contains(name, "_SERVICE_") || strings.Contains(name, "_PORT") {
			continue
		}
		if known == nil {
			known = slices.Sorted(maps.Values(variablesOf(settings)))
		}
		if !slices.Contains(known, name) {
			return failure.Usage.Errorf("there is no setting %s; %s", name, suggest(name, known, "see coordinator run -help"))
		}
	}
	return nil
}
