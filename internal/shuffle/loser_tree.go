package shuffle

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// A code ranks a key among keys that are all at least some base key. It holds
// the first six-byte column where the key differs from the base, counted
// downwards, then that column's bytes, then how many of them are real. A smaller
// code is a smaller key, so most matches touch no key, however long their
// common prefix. This is known as offset-value coding.
const (
	sameAsBase = 0
	// beyondColumns is for a key that first differs after the last column that can be counted.
	beyondColumns = 1
	exhausted     = math.MaxUint64
	columnSize    = 6
	columnBits    = 8*columnSize + 3
	lastColumn    = 1<<(64-columnBits) - 2
)

// codeAt returns the code of a key that first differs from its base at byte shared.
func codeAt(key []byte, shared int) uint64 {
	column := uint(shared) / columnSize
	if column >= lastColumn {
		return beyondColumns
	}
	rest := key[column*columnSize:]
	length := uint64(min(len(rest), columnSize))
	var word uint64
	if cap(rest) >= 8 {
		word = binary.BigEndian.Uint64(rest[:8]) &^ (math.MaxUint64 >> (8 * length & 63))
	} else {
		for i, b := range rest[:length] {
			word |= uint64(b) << (56 - 8*i)
		}
	}
	return uint64(lastColumn-column)<<columnBits | word>>(64-columnBits) | length
}

type contender struct {
	code   uint64
	cursor int
}

// loserTree merges cursors. Of equal keys, the earlier cursor's come first.
// Each node holds the loser of its match, coded against that match's winner.
type loserTree struct {
	cursors []cursor
	nodes   []contender // nodes[0] is the overall winner
	started bool
	fail    func(error)
}

// newLoserTree merges cursors that stand on their first records.
func newLoserTree(cursors []cursor, fail func(error)) *loserTree {
	t := &loserTree{cursors: cursors, nodes: make([]contender, max(len(cursors), 1)), fail: fail}
	t.nodes[0] = contender{code: exhausted}
	if len(cursors) > 0 {
		t.nodes[0] = t.build(1)
	}
	return t
}

func (t *loserTree) build(node int) contender {
	if leaf := node - len(t.cursors); leaf >= 0 {
		return contender{codeAt(t.cursors[leaf].key, 0), leaf}
	}
	winner, loser := t.build(2*node), t.build(2*node+1)
	if winner.code == loser.code {
		winner, loser = t.breakTie(winner, loser)
	} else if loser.code < winner.code {
		winner, loser = loser, winner
	}
	t.nodes[node] = loser
	return winner
}

// breakTie plays a match between equal codes, and codes the loser against the winner.
func (t *loserTree) breakTie(a, b contender) (winner, loser contender) {
	if a.cursor > b.cursor {
		a, b = b, a
	}
	if a.code == sameAsBase || a.code == exhausted {
		return a, b
	}
	keyA, keyB := t.cursors[a.cursor].key, t.cursors[b.cursor].key
	shared := (lastColumn - int(a.code>>columnBits)) * columnSize
	shared += commonPrefix(keyA[shared:], keyB[shared:])
	switch {
	case shared == len(keyA) && shared == len(keyB):
		return a, contender{sameAsBase, b.cursor}
	case shared == len(keyA) || shared < len(keyB) && keyA[shared] < keyB[shared]:
		return a, contender{codeAt(keyB, shared), b.cursor}
	}
	return b, contender{codeAt(keyA, shared), a.cursor}
}

func (t *loserTree) advance(r *Records) bool {
	winner := t.nodes[0]
	if t.started {
		c := &t.cursors[winner.cursor]
		switch {
		case !c.next():
			if c.err != nil {
				t.fail(c.err)
				return false
			}
			winner.code = exhausted
		case c.shared == len(c.key):
			// The same key again, and this is still the earliest cursor to hold it.
			r.Value, r.NewGroup = c.value, false
			return true
		default:
			winner.code = codeAt(c.key, c.shared)
		}
		winner = t.replay(winner)
	}
	if winner.code == exhausted {
		return false
	}
	t.started = true
	c := &t.cursors[winner.cursor]
	r.Key, r.Value, r.NewGroup = c.key[:len(c.key):len(c.key)], c.value, winner.code != sameAsBase
	return true
}

// replay plays the matches on the way from a cursor to the root.
func (t *loserTree) replay(rising contender) contender {
	nodes := t.nodes
	code, cursor := rising.code, rising.cursor
	for i := (cursor + len(nodes)) / 2; i > 0; i /= 2 {
		node := &nodes[i]
		if node.code == code {
			rising, *node = t.breakTie(contender{code, cursor}, *node)
			cursor = rising.cursor
			continue
		}
		// The outcome is a coin toss, so swap by masks rather than by a branch.
		_, borrow := bits.Sub64(node.code, code, 0)
		codes, cursors := (node.code^code)&-borrow, (node.cursor^cursor)&-int(borrow)
		node.code, code = node.code^codes, code^codes
		node.cursor, cursor = node.cursor^cursors, cursor^cursors
	}
	nodes[0] = contender{code, cursor}
	return nodes[0]
}
