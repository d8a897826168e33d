package cli

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the table of flags in the settings page")

const settingsPage = "../../docs/settings.md"

func flagsTable() string {
	var table strings.Builder
	table.WriteString("<!-- flags -->\n| Flag | Variable | Meaning (default) |\n|---|---|---|\n")
	code := func(text string) string { return strings.TrimSuffix("`"+strings.TrimSpace(text)+"`", "``") }
	variables := variablesOf(&runSettings{})
	for _, o := range optionsOf(&runSettings{}) {
		var usage string
		if len(o.names) > 0 {
			usage = "-" + o.names[0] + " " + o.Tag.Get("arg")
		}
		if meaning := o.Tag.Get("desc"); meaning != "" {
			fmt.Fprintf(&table, "| %s | %s | %s |\n", code(usage), code(variables[o.Name]), meaning)
		}
	}
	return table.String() + "<!-- end of flags -->"
}

func readFile(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestTheSettingsPageMatchesTheCode(t *testing.T) {
	page := readFile(t, settingsPage)
	want := regexp.MustCompile(`(?s)<!-- flags -->.*<!-- end of flags -->`).ReplaceAllLiteralString(page, flagsTable())
	if *update {
		if err := os.WriteFile(settingsPage, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if page != want || !strings.Contains(page, "MR_OUTPUT") {
		t.Error("the table of flags is out of date; run: go test ./internal/cli -update")
	}

	options := regexp.MustCompile(`(?m)^\t[A-Z]\w+ += "(.+)"$`).FindAllStringSubmatch(readFile(t, "../conf/names.go"), -1)
	for _, option := range options {
		if !strings.Contains(page, "`"+option[1]) {
			t.Errorf("the page lacks the option %s", option[1])
		}
	}
	if len(options) == 0 {
		t.Error("found no options in the code")
	}
}
