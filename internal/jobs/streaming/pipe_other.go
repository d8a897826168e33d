//go:build !linux

package streaming

import "os"

func growPipes(...*os.File) {}
