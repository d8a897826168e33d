// Package harness builds the real programs and runs them as a user would.
package harness

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// bin holds the programs that Main has built.
var bin string

// Main is a package's TestMain. It builds the coordinator and any more packages, given as ./examples/join is.
func Main(m *testing.M, packages ...string) {
	var err error
	if bin, err = os.MkdirTemp("", "kubereduce-bin-"); err != nil {
		panic(err)
	}
	build := exec.Command("go", append([]string{"build", "-ldflags=-s -w", "-o", bin + "/", "./cmd/coordinator"}, packages...)...)
	build.Dir = Root()
	status := 1
	if output, err := build.CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "build: %v\n%s", err, output)
	} else {
		status = m.Run()
	}
	_ = os.RemoveAll(bin)
	os.Exit(status)
}

// Root returns the root of the repository.
func Root() string {
	dir, _ := os.Getwd()
	for ; dir != "/"; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}

// Program returns the path of a program that Main has built.
func Program(name string) string { return filepath.Join(bin, name) }

// noteSources looks at every source file, so that go test does not reuse a result from before one changed.
var noteSources = sync.OnceFunc(func() {
	for _, dir := range []string{"cmd", "examples", "internal", "mr"} {
		_ = filepath.Walk(filepath.Join(Root(), dir), func(string, fs.FileInfo, error) error { return nil })
	}
})

// Shell is a user's working folder and environment.
type Shell struct {
	t   testing.TB
	Dir string
	// Env is added to the test's own environment, less anything that could reach a real cloud or cluster.
	Env []string
}

// NewShell returns a new folder with the given files in it.
func NewShell(t testing.TB, files map[string]string) *Shell {
	noteSources()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	s := &Shell{t: t, Dir: dir}
	for name, content := range files {
		s.Write(name, content)
	}
	return s
}

// Path returns where a name in the folder is.
func (s *Shell) Path(name string) string { return filepath.Join(s.Dir, name) }

// Write makes a file, and the folders above it.
func (s *Shell) Write(name, content string) {
	s.t.Helper()
	if err := os.MkdirAll(filepath.Dir(s.Path(name)), 0o755); err != nil {
		s.t.Fatal(err)
	}
	if err := os.WriteFile(s.Path(name), []byte(content), 0o644); err != nil {
		s.t.Fatal(err)
	}
}

// Read returns the files that a glob matches, joined. There must be one at least.
func (s *Shell) Read(pattern string) string {
	s.t.Helper()
	var all []byte
	for _, name := range s.Glob(pattern) {
		data, err := os.ReadFile(s.Path(name))
		if err != nil {
			s.t.Fatal(err)
		}
		all = append(all, data...)
	}
	if !s.Exists(pattern) {
		s.t.Fatalf("no file matches %s", pattern)
	}
	return string(all)
}

// Glob returns the names in the folder that match a pattern.
func (s *Shell) Glob(pattern string) []string {
	names, _ := fs.Glob(os.DirFS(s.Dir), pattern)
	return names
}

// Exists reports whether anything matches a pattern.
func (s *Shell) Exists(pattern string) bool { return len(s.Glob(pattern)) > 0 }

// Command prepares any program, with the built ones first on its PATH.
func (s *Shell) Command(program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(s.t.Context(), program, args...)
	command.Dir = s.Dir
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return slices.ContainsFunc([]string{"MR_", "AWS_", "GOOGLE_", "KUBERNETES_"}, func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
	})
	command.Env = slices.Concat(inherited, []string{
		"PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH"), "PWD=" + s.Dir, "KUBECONFIG=" + os.DevNull,
		"AWS_ACCESS_KEY_ID=none", "AWS_SECRET_ACCESS_KEY=none", "AWS_EC2_METADATA_DISABLED=true",
		"AWS_ENDPOINT_URL=http://127.0.0.1:1", "STORAGE_EMULATOR_HOST=127.0.0.1:1",
	}, s.Env)
	return command
}

// Result is how a command ended.
type Result struct {
	t              testing.TB
	Status         int
	Stdout, Stderr string
}

// Coordinator runs the coordinator to its end.
func (s *Shell) Coordinator(args ...string) Result {
	s.t.Helper()
	return s.Run(s.Command(Program("coordinator"), args...))
}

// Run runs a command to its end.
func (s *Shell) Run(command *exec.Cmd) Result {
	s.t.Helper()
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); command.ProcessState == nil {
		s.t.Fatal(err)
	}
	return Result{s.t, command.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// Want ends the test unless the command exited with status and printed each of the texts.
func (r Result) Want(status int, texts ...string) Result {
	r.t.Helper()
	missing := slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return strings.Contains(r.Stdout+r.Stderr, text) })
	if r.Status != status || len(missing) > 0 {
		r.t.Fatalf("exit status %d, want %d; missing %q from:\n%s%s", r.Status, status, missing, r.Stdout, r.Stderr)
	}
	return r
}
