//go:build !linux

package streaming

const pipeSize = 64 << 10

func growPipe(int) {}

func unreadBytes(int) int { return 0 }

func pipeName(int) string { return "" }

func hasFilter(int, string) bool { return false }
