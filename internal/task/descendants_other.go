//go:build !linux

package task

// Only Linux lets a process adopt orphans. Elsewhere, process groups have to do.

func adoptOrphans() {}

func killDescendants() {}
