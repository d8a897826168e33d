package streaming

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/kubereduce/kubereduce/internal/failure"
)

var (
	// metCR matches how bash, dash and env complain of a CR.
	metCR = regexp.MustCompile(`\$'[^']*\\r'|\r: not found|env: .*\\r`)
	// quotedText is where a command may hold any character.
	quotedText    = regexp.MustCompile(`'[^']*'|"[^"]*"`)
	shellOperator = regexp.MustCompile(`\|\|?|&&|;| [<>] `)
)

// diagnose adds to a failed script's message what may have caused it, and tells whether a retry could help.
func diagnose(c *command, args []string, status syscall.WaitStatus, stderr, place string) (kind failure.Kind, hint string) {
	switch hint = shellHint(c); {
	case metCR.MatchString(stderr):
		return failure.Permanent, "\nThe script seems to have Windows (CRLF) line ends; save it with LF"
	case hint != "":
	case filepath.Base(args[0]) == "sh" && isForeignScript(c.words[0]):
		return failure.Permanent, fmt.Sprintf("\nThe first line of %s is no #! line, so sh ran it; add one, or name its interpreter in the command", c.words[0])
	case status.ExitStatus() == 1 && strings.Contains(c.text, "grep"):
		hint = "\ngrep exits with 1 when nothing matches; allow that with -D " + nonZeroExitOption + "=false"
	case status.ExitStatus() == 127 && (strings.Contains(stderr, "not found") || strings.Contains(stderr, "No such file")):
		return failure.Permanent, "\nA program that it calls was not shipped and is not " + place
	}
	return failure.Ordinary, hint
}

// isForeignScript reports whether a file's name says that it is not for a shell.
func isForeignScript(path string) bool {
	extension := filepath.Ext(path)
	return extension != ".sh" && slices.Contains(scriptExtensions, extension)
}

// shellHint is advice for a failed command that was written for a shell.
func shellHint(c *command) string {
	operator := shellOperator.FindString(quotedText.ReplaceAllString(c.text, "x"))
	if operator == "" {
		return ""
	}
	return fmt.Sprintf("\nNo shell runs the command, so %s was a plain argument. Write it as: sh -c \"...\"", strings.TrimSpace(operator))
}

func placeOf(image string) string {
	if image == "" {
		return "on this machine"
	}
	return "in the image " + image
}
