package streaming

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kubereduce/kubereduce/internal/failure"
)

// command is the text of a -mapper, -combiner or -reducer.
type command struct {
	text  string
	words []string
}

// Words splits a command as Hadoop does, with no shell: at spaces, and at
// quotes, each kind of which protects spaces and the other kind.
func Words(text string) []string {
	var words []string
	for text != "" {
		ends := ` '"`
		if text[0] == '\'' || text[0] == '"' {
			ends, text = text[:1], text[1:]
		}
		end := strings.IndexAny(text, ends)
		if end < 0 {
			end = len(text)
		}
		if end > 0 {
			words = append(words, text[:end])
		}
		if text = text[end:]; text != "" && (len(ends) == 1 || text[0] == ' ') {
			text = text[1:]
		}
	}
	return words
}

// finder turns a command into a program and its arguments.
type finder struct {
	dir, path string
	// place says where programs were looked for.
	place string
}

// find returns the path to execute and the arguments from the zeroth on.
func (f finder) find(c *command) (path string, args []string, err error) {
	name := c.words[0]
	if path = f.lookUp(name); path == "" {
		hint := shellHint(c)
		if strings.EqualFold(c.text, "NONE") {
			hint = "\nFor a map-only job, write -reducer NONE in capitals"
		}
		return "", nil, failure.Permanent.Errorf("%s was not shipped and is not %s; ship a script with -file, or install the program%s", name, f.place, hint)
	}
	if err := errors.Join(f.checkScriptArgument(c.words), f.prepareShellLine(c.words)); err != nil {
		return "", nil, err
	}
	// A program may be executable but not readable.
	head, unreadable := readHead(path)
	if isProgram := unreadable != nil || isBinary(head); isProgram {
		return path, append([]string{path}, c.words[1:]...), nil
	}

	// The kernel would stumble over a byte order mark or a CR, and would not say which file is missing.
	args = interpreterOf(firstLine(head))
	if err := f.mendLineEnds(path); err != nil {
		return "", nil, err
	}
	needed := args[:1]
	if filepath.Base(args[0]) == "env" && len(args) > 1 && !strings.HasPrefix(args[1], "-") && !strings.Contains(args[1], "=") {
		needed = args[:2]
	}
	for _, program := range needed {
		if f.lookUp(program) == "" {
			return "", nil, failure.Permanent.Errorf("%s needs the interpreter %s, which is not %s; install it, or change the script's #! line", name, program, f.place)
		}
	}
	args[0] = f.lookUp(args[0])
	return args[0], slices.Concat(args, []string{path}, c.words[1:]), nil
}

// prepareShellLine looks after the scripts in sh -c "a | b", where a stage that
// cannot start would go unnoticed and leave the output empty.
func (f finder) prepareShellLine(words []string) (err error) {
	if len(words) < 3 || !strings.HasSuffix(words[0], "sh") || words[1] != "-c" {
		return nil
	}
	line := quotedText.ReplaceAllString(words[2], "''")
	// Anything more than a pipeline may make a script, or look for it elsewhere.
	isPipeline := !strings.ContainsAny(line, ";&$`>(\n") && !strings.Contains(line, "||")
	for stage := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune("|;&()\n", r) }) {
		words := strings.Fields(stage)
		if len(words) == 0 {
			continue
		}
		if err = errors.Join(err, f.mendLineEnds(f.lookUp(words[0]))); isPipeline {
			err = errors.Join(err, f.checkScriptArgument(words))
		}
		if isPipeline && strings.Contains(words[0], "/") {
			err = errors.Join(err, f.checkScript(words[0]))
		}
	}
	return err
}

// interpreterOf reads a script's first line.
func interpreterOf(line string) []string {
	line, ok := strings.CutPrefix(line, "#!")
	words := strings.Fields(line)
	switch {
	case !ok || len(words) == 0:
		return []string{"sh"}
	case len(words) <= 2 || filepath.Base(words[0]) == "env":
		return words
	}
	// As for the kernel, the rest of the line is one argument.
	return []string{words[0], strings.TrimSpace(strings.TrimSpace(line)[len(words[0]):])}
}

func firstLine(head []byte) string {
	line, _, _ := strings.Cut(strings.TrimPrefix(string(head), "\ufeff"), "\n")
	return line
}

// mendLineEnds mends the task's own copy of a script that was saved on Windows, since shells take a CR for part of a word.
func (f finder) mendLineEnds(path string) error {
	head, _ := readHead(path)
	if line := firstLine(head); !strings.HasPrefix(path, f.dir) || !strings.HasPrefix(line, "#!") || !strings.HasSuffix(line, "\r") {
		return nil
	}
	script, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return os.WriteFile(path, bytes.ReplaceAll(bytes.TrimPrefix(script, []byte("\ufeff")), []byte("\r\n"), []byte("\n")), 0)
}

// lookUp seeks a program in the task's folder and then on the PATH.
func (f finder) lookUp(name string) string {
	for _, dir := range append([]string{"."}, filepath.SplitList(f.path)...) {
		path := name
		if !filepath.IsAbs(name) {
			if path = filepath.Join(dir, name); !filepath.IsAbs(path) {
				path = filepath.Join(f.dir, path)
			}
		}
		if info, err := os.Stat(path); err == nil && !info.IsDir() && (info.Mode()&0o111 != 0 || filepath.IsAbs(name)) {
			return path
		}
	}
	return ""
}

var (
	interpreters     = regexp.MustCompile(`^(python|pypy|perl|ruby|node|php|lua|Rscript|bash|sh|dash|zsh|g?awk)[\d.]*$`)
	scriptExtensions = []string{".py", ".pl", ".rb", ".js", ".php", ".lua", ".R", ".r", ".sh", ".awk", ".sed"}
)

// checkScriptArgument finds the missing script in a command such as python3 -u mapper.py.
func (f finder) checkScriptArgument(words []string) error {
	if filepath.Base(words[0]) == "env" && len(words) > 1 {
		words = words[1:]
	}
	if !interpreters.MatchString(filepath.Base(words[0])) {
		return nil
	}
	for _, word := range words[1:] {
		// These flags are followed by code or a module, not by a file.
		if !strings.HasPrefix(word, "-") || strings.ContainsAny(word[len(word)-1:], "cemE") {
			return f.checkScript(word)
		}
	}
	return nil
}

// checkScript fails if a word plainly names a script that is not there.
func (f finder) checkScript(word string) error {
	if !slices.Contains(scriptExtensions, filepath.Ext(word)) || strings.ContainsAny(word, "{$;(*?[~='") || strings.HasPrefix(word, "-") {
		return nil
	}
	path := word
	if !filepath.IsAbs(path) {
		path = filepath.Join(f.dir, word)
	}
	if _, err := os.Stat(path); err != nil {
		return failure.Permanent.Errorf("the script %s is missing: ship it with -file, and name it as %s", word, filepath.Base(word))
	}
	return nil
}

func readHead(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, 512))
}

func isBinary(head []byte) bool {
	return !bytes.HasPrefix(head, []byte("#!")) && bytes.IndexByte(head, 0) >= 0
}
