package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/history"
	"github.com/kubereduce/kubereduce/internal/history/web"
	"github.com/kubereduce/kubereduce/internal/store"
)

const historyHelp = `coordinator history [options] PREFIX

Lists the runs whose outputs are in or beneath a folder, newest first. With
-listen it serves read-only pages about them instead, until you stop it.

Examples:
  coordinator history s3://data/nightly
  coordinator history -listen s3://data/nightly
  coordinator history -listen 8080 .
`

// The port is that of Hadoop's job history server.
const historyHost, historyPort = "127.0.0.1", "19888"

type historySettings struct {
	Listen string `flag:"listen" arg:"[ADDR]" desc:"Serve pages at a port or a HOST:PORT (127.0.0.1:19888)"`
	StoreSettings
}

func historyCommand() command {
	return command{name: "history", summary: "List past runs, or serve pages about them", help: historyHelp, flags: &historySettings{}, run: runHistory}
}

func runHistory(ctx context.Context, args []string) error {
	var settings historySettings
	words, err := parseWithStore(&settings, &settings.StoreSettings, fillBareListen(args))
	if err != nil {
		return err
	}
	if len(words) != 1 {
		return failure.Usage.Errorf("name one folder: coordinator history [-listen [ADDR]] PREFIX")
	}
	s, base, err := settings.open()
	if err != nil {
		return err
	}
	reader := history.Reader{Store: s}
	if reader.Within, err = store.Parse(words[0], base); err != nil {
		return err
	}
	if settings.Listen != "" {
		return serveHistory(ctx, reader, settings.Listen)
	}
	return printHistory(ctx, reader)
}

// fillBareListen gives -listen its default, unless the next word is an address.
func fillBareListen(args []string) []string {
	i := slices.IndexFunc(args, func(word string) bool { return word == "-listen" || word == "--listen" })
	if i < 0 || i+1 < len(args) && listenAddress(args[i+1]) != "" {
		return args
	}
	return slices.Insert(slices.Clone(args), i+1, historyPort)
}

// listenAddress completes a port, a :port or an IP address. It is empty for what is no address.
func listenAddress(text string) string {
	host, port, err := net.SplitHostPort(text)
	if text == "localhost" || net.ParseIP(text) != nil {
		host, port = text, historyPort
	} else if err != nil {
		host, port = "", text
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil || strings.Contains(host, "/") {
		return ""
	}
	return net.JoinHostPort(cmp.Or(host, historyHost), port)
}

func printHistory(ctx context.Context, reader history.Reader) error {
	index, err := reader.Find(ctx)
	if err != nil {
		return err
	}
	for _, err := range index.Skipped {
		remark("skipped a folder: " + err.Error())
	}
	runs := reader.Summaries(ctx, index.Refs)
	if err := ctx.Err(); err != nil {
		return err
	}
	if len(runs) == 0 {
		remark(fmt.Sprintf("there is no run in or beneath %s", reader.Within))
		return nil
	}
	return toStdout(func(w io.Writer) error { return reader.PrintRuns(w, runs) })
}

func serveHistory(ctx context.Context, reader history.Reader, listen string) error {
	address := listenAddress(listen)
	if address == "" {
		return failure.Usage.Errorf("-listen is %q, but must be a port or HOST:PORT", listen)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return failure.Usage.Errorf("%w; give -listen another address", err)
	}
	remark(fmt.Sprintf("showing %s at http://%s/", reader.Within, listener.Addr()))
	if !web.IsLoopback(listener) {
		remark("there is no login: whoever can reach that address can read options, counters and logs")
	}
	return web.Serve(ctx, listener, reader)
}
