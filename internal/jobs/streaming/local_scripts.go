package streaming

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// LocalScripts returns the scripts in the working folder, or near it, that a command names by relative paths.
func LocalScripts(command string) []string {
	var paths []string
	for i, word := range Words(command) {
		// A word may itself be a command, as after sh -c.
		inner := strings.FieldsFunc(word, func(r rune) bool { return strings.ContainsRune(" \t|;&()<>'\"", r) })
		for _, path := range append([]string{word}, inner...) {
			if !filepath.IsAbs(path) && !slices.Contains(paths, path) && isScript(path, i == 0) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// isScript keeps a file that happens to be called cat or aggregate from being taken for one.
func isScript(path string, isProgram bool) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	if head, _ := readHead(path); bytes.HasPrefix(head, []byte("#!")) || slices.Contains(scriptExtensions, filepath.Ext(path)) {
		return true
	}
	_, err := exec.LookPath(path)
	return isProgram && (strings.Contains(path, "/") || err != nil && !strings.EqualFold(path, "aggregate"))
}
