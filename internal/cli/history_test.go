package cli

import (
	"strings"
	"testing"
)

func TestListenIsLoopbackUnlessAHostIsNamed(t *testing.T) {
	for line, want := range map[string]string{
		"-listen out":               "127.0.0.1:19888",
		"out -listen":               "127.0.0.1:19888",
		"-listen -fs s3://b out":    "127.0.0.1:19888",
		"-listen s3://b/12:30":      "127.0.0.1:19888",
		"-listen 8080 out":          "127.0.0.1:8080",
		"-listen=:8080 out":         "127.0.0.1:8080",
		"-listen [::1]:8080 out":    "[::1]:8080",
		"-listen 0.0.0.0 s3://b/in": "0.0.0.0:19888",
	} {
		var settings historySettings
		words, err := parseFlags(&settings, fillBareListen(strings.Fields(line)))
		if got := listenAddress(settings.Listen); err != nil || len(words) != 1 || got != want {
			t.Errorf("%s: got %q and the words %q, %v; want %q", line, got, words, err, want)
		}
	}
}
