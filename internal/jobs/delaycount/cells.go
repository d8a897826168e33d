package delaycount

import (
	"bytes"
	"errors"
)

var errOpenQuote = errors.New("a quote is never closed (a line break inside a cell is not supported)")

// splitCells appends all the cells of a line, with their quotes. A quote has meaning only at a cell's start.
func splitCells(cells [][]byte, line []byte, separator byte) ([][]byte, error) {
	for {
		end := len(line) - len(bytes.TrimLeft(line, " "))
		for end < len(line) && line[end] == '"' {
			closing := bytes.IndexByte(line[end+1:], '"')
			if closing < 0 {
				return append(cells, line), errOpenQuote
			}
			end += closing + 2
		}
		next := bytes.IndexByte(line[end:], separator)
		if next < 0 {
			return append(cells, line), nil
		}
		cells, line = append(cells, line[:end+next]), line[end+next+1:]
	}
}

func trimCell(cell []byte) []byte {
	cell = bytes.TrimSpace(bytes.TrimPrefix(cell, []byte(byteOrderMark)))
	if len(cell) >= 2 && cell[0] == '"' && cell[len(cell)-1] == '"' {
		return bytes.TrimSpace(cell[1 : len(cell)-1])
	}
	return cell
}
