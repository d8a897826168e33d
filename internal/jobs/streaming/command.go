package streaming

import (
	"bytes"
	"fmt"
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
		return "", nil, failure.Permanent.Errorf("%s was not shipped and is not %s; ship a script with -file, or install the program%s", name, f.place, shellHint(c))
	}
	if err := f.checkScriptArgument(c); err != nil {
		return "", nil, err
	}
	// A program may be executable but not readable.
	head, unreadable := readHead(path)
	if isProgram := unreadable != nil || isBinary(head); isProgram {
		return path, append([]string{path}, c.words[1:]...), nil
	}

	// The kernel would stumble over a byte order mark or a CR, and would not say which file is missing.
	line, _, _ := bytes.Cut(bytes.TrimPrefix(head, []byte("\ufeff")), []byte("\n"))
	args = interpreterOf(string(line))
	if bytes.HasPrefix(line, []byte("#!")) && bytes.HasSuffix(line, []byte("\r")) && strings.HasPrefix(path, f.dir) {
		if err := dropCRs(path); err != nil {
			return "", nil, err
		}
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

// dropCRs mends the task's own copy of a script that was saved on Windows, since shells take a CR for part of a word.
func dropCRs(path string) error {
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
	scriptExtensions = []string{".py", ".pl", ".rb", ".js", ".php", ".lua", ".R", ".r", ".sh", ".awk"}
)

// checkScriptArgument finds the missing script in a command such as python3 -u mapper.py.
func (f finder) checkScriptArgument(c *command) error {
	if !interpreters.MatchString(filepath.Base(c.words[0])) {
		return nil
	}
	for _, word := range c.words[1:] {
		// These flags are followed by code or a module, not by a file.
		if strings.HasPrefix(word, "-") && !strings.ContainsAny(word[len(word)-1:], "cemE") {
			continue
		}
		if slices.Contains(scriptExtensions, filepath.Ext(word)) && !strings.ContainsAny(word, "{$;(") && !strings.HasPrefix(word, "-") {
			path := word
			if !filepath.IsAbs(path) {
				path = filepath.Join(f.dir, word)
			}
			if _, err := os.Stat(path); err != nil {
				return failure.Permanent.Errorf("the script %s is missing: ship it with -file, and name it as %s", word, filepath.Base(word))
			}
		}
		break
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

// shellHint is advice for a failed command that was written for a shell.
func shellHint(c *command) string {
	for _, word := range c.words {
		if slices.Contains([]string{"|", "&&", "||", ";", ">", "<"}, word) && strings.Contains(c.text, " "+word+" ") {
			return fmt.Sprintf("\nNo shell runs the command, so %s was a plain argument. Write it as: sh -c \"...\"", word)
		}
	}
	return ""
}

func placeOf(image string) string {
	if image == "" {
		return "on this machine"
	}
	return "in the image " + image
}
