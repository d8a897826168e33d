//go:build !linux

package streaming

const pipeSize = 64 << 10

func growPipe(int) {}
