package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"syscall"

	"golang.org/x/term"

	"github.com/kubereduce/kubereduce/internal/console"
	"github.com/kubereduce/kubereduce/internal/failure"
	"github.com/kubereduce/kubereduce/internal/fsshell"
)

const fsHelp = `coordinator fs -cat|-text|-ls|-put|-get|-getmerge|-rm|-mkdir [options] LOCATION...

Works on files in any store, as hadoop fs does. Quote globs, so that they are
matched in the store and not by your shell.

Examples:
  coordinator fs -put books s3://data/books
  coordinator fs -ls -R s3://data/out
  coordinator fs -cat 's3://data/out/part-*' | head
  coordinator fs -fs s3://data -rm -r /out
`

type fsActions struct {
	Cat   bool `flag:"cat" arg:"LOCATION..." desc:"Print files, or the data files in folders"`
	Text  bool `flag:"text" arg:"LOCATION..." desc:"Print them decompressed"`
	List  bool `flag:"ls" arg:"[LOCATION...]" desc:"List files and folders"`
	Put   bool `flag:"put copyFromLocal" arg:"LOCAL... LOCATION" desc:"Copy files and folders to a store; - is standard input"`
	Get   bool `flag:"get copyToLocal" arg:"LOCATION... LOCAL" desc:"Copy files and folders from a store"`
	Merge bool `flag:"getmerge" arg:"LOCATION... LOCAL" desc:"Write what -cat would print to one file"`
	Rm    bool `flag:"rm" arg:"LOCATION..." desc:"Delete files; there is no trash"`
	Mkdir bool `flag:"mkdir" arg:"LOCATION..." desc:"Make folders and their parents"`
}

type fsSettings struct {
	fsActions
	Recursive bool `flag:"r R" desc:"With -ls or -rm: all that is in a folder"`
	Force     bool `flag:"f" desc:"With a copy: replace files. With -rm: ignore what is missing"`
	Human     bool `flag:"h" desc:"With -ls: sizes such as 1.5 MiB"`
	StoreSettings

	// Short forms.
	RF  bool `flag:"rf fr Rf"`
	Rmr bool `flag:"rmr"`

	// Hadoop's flags for what is always so here.
	Parents   bool `flag:"p"`
	SkipTrash bool `flag:"skipTrash"`
}

func fsCommand() command {
	return command{name: "fs", summary: "Print, list, copy and delete files in any store", help: fsHelp, flags: &fsSettings{}, run: runFS}
}

func runFS(ctx context.Context, args []string) error {
	var settings fsSettings
	words, err := parseWithStore(&settings, &settings.StoreSettings, args)
	if err != nil {
		return err
	}
	if settings.Human && !settings.List {
		return errHelp
	}
	shell := fsshell.Shell{Stdin: os.Stdin, HumanSizes: settings.Human}
	if shell.Store, shell.Base, err = settings.open(); err != nil {
		return err
	}
	return toStdout(func(w io.Writer) error {
		shell.Stdout = w
		return settings.act(ctx, shell, words)
	})
}

func (s fsSettings) act(ctx context.Context, shell fsshell.Shell, words []string) error {
	s.Rm, s.Recursive, s.Force = s.Rm || s.Rmr, s.Recursive || s.Rmr || s.RF, s.Force || s.RF
	if s.Merge && len(words) < 2 {
		return failure.Usage.Errorf("name what to merge and a file: coordinator fs -getmerge LOCATION... LOCAL")
	}
	if s.Parents && (s.Put || s.Get) {
		return failure.Usage.Errorf("-p is not supported for copies: they keep no times or permissions")
	}
	if s.List && len(words) == 0 || (s.Put || s.Get) && len(words) == 1 {
		words = append(words, ".")
	}
	if last := len(words) - 1; last >= 0 {
		switch s.fsActions {
		case fsActions{Cat: true}:
			return shell.Cat(ctx, words)
		case fsActions{Text: true}:
			return shell.Text(ctx, words)
		case fsActions{List: true}:
			return shell.List(ctx, words, s.Recursive)
		case fsActions{Put: true}:
			return shell.Put(ctx, words[:last], words[last], s.Force)
		case fsActions{Get: true}:
			return shell.Get(ctx, words[:last], words[last], s.Force)
		case fsActions{Merge: true}:
			return shell.GetMerge(ctx, words[:last], words[last], s.Force)
		case fsActions{Rm: true}:
			return shell.Remove(ctx, words, s.Recursive, s.Force)
		case fsActions{Mkdir: true}:
			return shell.Mkdir(ctx, words)
		}
	}
	return failure.Usage.Errorf("name one action and its locations: coordinator fs -cat|-text|-ls|-put|-get|-getmerge|-rm|-mkdir LOCATION")
}

// parseWithStore parses flags into settings, of which only the store's are also read from variables.
func parseWithStore(settings any, stores *StoreSettings, args []string) (words []string, err error) {
	if err := readVariables(stores); err != nil {
		return nil, err
	}
	return parseFlags(settings, args)
}

// toStdout gives write the standard output. A terminal gets only text, and a reader may stop early, as head does.
func toStdout(write func(io.Writer) error) error {
	if term.IsTerminal(int(os.Stdout.Fd())) {
		terminal := console.CleanWriter(os.Stdout)
		defer terminal.Close()
		return write(terminal)
	}
	err := write(os.Stdout)
	// SIGPIPE ends the process before this, unless its parent ignores the signal.
	if failed, ok := errors.AsType[*os.PathError](err); ok && failed.Path == os.Stdout.Name() && errors.Is(failed, syscall.EPIPE) {
		return nil
	}
	return err
}
