package shuffle

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/kubereduce/kubereduce/internal/offheap"
)

const (
	maxInlineKey = 15
	longKey      = 0xff << 56
	queueSize    = 256
	firstSlots   = 1 << 10
)

// tableKey is a key of up to 15 bytes, with its length plus one in the top byte
// of high. For a longer key, low is its hash and high is longKey and its offset
// in a buffer. The zero value is an empty slot.
type tableKey struct{ low, high uint64 }

func (k tableKey) isLong() bool { return k.high >= longKey }

// in returns a long key's bytes, which follow their length in buffer.
func (k tableKey) in(buffer []byte) []byte {
	buffer = buffer[k.high&^longKey:]
	return buffer[4 : 4+binary.LittleEndian.Uint32(buffer)]
}

// inlineMasks keep the first n bytes of a tableKey.
var inlineMasks = func() (masks [maxInlineKey + 1]tableKey) {
	for n := range masks {
		masks[n] = tableKey{1<<(8*n) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return masks
}()

type slot[V any] struct {
	key   tableKey
	value V
}

// Table folds the values of equal keys before they are sorted. It is
// open-addressed, and probes for a queue of keys at a time so that their cache
// misses overlap. V must hold no pointers.
type Table[V any] struct {
	queued int
	queue  [queueSize]slot[V]
	homes  [queueSize]uint32
	// queuedKeys holds the long keys of queue, and keys those of slots.
	queuedKeys, keys []byte

	slots           []slot[V]
	shift           uint
	used            int
	maxSlots        int
	added, keyBytes int64
	touched         uint64

	fold                func(earlier, later V) V
	spill               func(key []byte, value V)
	seed                maphash.Seed
	freeSlots, freeKeys func()
}

// NewTable returns a table of about the given memory. When it is full, and at
// Drain, it hands all it holds to spill. It must be closed.
func NewTable[V any](memory int64, fold func(earlier, later V) V, spill func(key []byte, value V)) *Table[V] {
	t := &Table[V]{fold: fold, spill: spill, seed: maphash.MakeSeed(), freeSlots: func() {}}
	fitting := min(memory*2/3/int64(unsafe.Sizeof(slot[V]{})), 1<<30)
	t.maxSlots = 1 << (bits.Len64(uint64(max(fitting, 4))) - 1)
	t.keys, t.freeKeys = offheap.Make[byte](int(memory / 3))
	t.keys = t.keys[:0]
	t.resize(min(firstSlots, t.maxSlots))
	return t
}

// Adder returns the function that folds a value into its key's. Unlike a
// generic method's value, it is called with no wrapper in between. If Adder
// were inlined, the calls in that function would not be.
//
//go:noinline
func (t *Table[V]) Adder() func(key []byte, value V) {
	return func(key []byte, value V) {
		n := len(key)
		t.keyBytes += int64(n)
		if n > maxInlineKey || cap(key) <= maxInlineKey {
			t.addByCopy(key, value)
			return
		}
		// Loading past the key and masking is far cheaper than a copy of varying length.
		wide, mask, queued := key[:maxInlineKey+1], &inlineMasks[n], &t.queue[uint(t.queued)%queueSize]
		queued.key.low = binary.LittleEndian.Uint64(wide) & mask.low
		queued.key.high = binary.LittleEndian.Uint64(wide[8:])&mask.high | uint64(n+1)<<56
		queued.value = value
		if t.queued++; t.queued == queueSize {
			t.flush()
		}
	}
}

func (t *Table[V]) addByCopy(key []byte, value V) {
	var k tableKey
	switch {
	case len(key) <= maxInlineKey:
		k = inlineKey(key)
	case 4+len(key) <= cap(t.keys)/queueSize:
		k = tableKey{maphash.Bytes(t.seed, key), longKey | uint64(len(t.queuedKeys))}
		t.queuedKeys = appendKey(t.queuedKeys, key)
	default:
		t.added++
		t.spill(key, value)
		return
	}
	t.queue[t.queued] = slot[V]{k, value}
	if t.queued++; t.queued == queueSize {
		t.flush()
	}
}

// inlineKey reads a short key by loads that overlap, never past its end.
func inlineKey(key []byte) tableKey {
	n := len(key)
	k := tableKey{high: uint64(n+1) << 56}
	switch {
	case n >= 8:
		k.low = binary.LittleEndian.Uint64(key)
		k.high |= binary.LittleEndian.Uint64(key[n-8:]) >> (8 * (16 - n))
	case n >= 4:
		k.low = uint64(binary.LittleEndian.Uint32(key)) | uint64(binary.LittleEndian.Uint32(key[n-4:]))<<(8*(n-4))
	case n > 0:
		k.low = uint64(key[0]) | uint64(key[n/2])<<(8*(n/2)) | uint64(key[n-1])<<(8*(n-1))
	}
	return k
}

func appendKey(buffer, key []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(buffer, uint32(len(key))), key...)
}

func (t *Table[V]) flush() {
	for queue := t.queue[:t.queued]; len(queue) > 0; {
		room := t.makeRoom()
		batch := queue[:min(room, len(queue))]
		t.probe(batch)
		queue = queue[len(batch):]
	}
	t.added += int64(t.queued)
	t.queued, t.queuedKeys = 0, t.queuedKeys[:0]
}

// makeRoom returns how many more keys are sure to fit.
func (t *Table[V]) makeRoom() int {
	for t.used+queueSize > len(t.slots)/2 && len(t.slots) < t.maxSlots {
		t.resize(2 * len(t.slots))
	}
	limit := len(t.slots) * 3 / 4
	if t.used == limit || len(t.keys)+len(t.queuedKeys) > cap(t.keys) {
		t.empty()
	}
	return limit - t.used
}

func (t *Table[V]) probe(batch []slot[V]) {
	slots, homes := t.slots, t.homes[:len(batch)]
	t.findHomes(batch, homes)
	// A loop that does nothing but load has the most cache misses under way at once.
	var touched uint64
	for _, home := range homes {
		touched += slots[home].key.low
	}
	t.touched = touched

	for i, home := range homes {
		queued, s := &batch[i], &slots[home]
		if s.key != queued.key || s.key.high >= longKey {
			if s = t.find(int(home), queued); s == nil {
				continue
			}
		}
		s.value = t.fold(s.value, queued.value)
	}
}

// findHomes hashes keys to their first slots.
func (t *Table[V]) findHomes(batch []slot[V], homes []uint32) {
	shift := t.shift & 63
	for i := range batch {
		k := batch[i].key
		hi, lo := bits.Mul64(k.low^0x9e3779b97f4a7c15, min(k.high, longKey)^0xd6e8feb86659fd93)
		homes[i] = uint32((hi ^ lo) * 0xff51afd7ed558ccd >> shift)
	}
}

// find returns the slot of a queued key or, if it has none, inserts it and returns nil.
func (t *Table[V]) find(home int, queued *slot[V]) *slot[V] {
	k := queued.key
	for i := home; ; i = (i + 1) & (len(t.slots) - 1) {
		switch s := &t.slots[i]; {
		case s.key.high == 0:
			if *s = *queued; k.isLong() {
				s.key.high = longKey | uint64(len(t.keys))
				t.keys = appendKey(t.keys, k.in(t.queuedKeys))
			}
			t.used++
			return nil
		case s.key.low != k.low:
		case !k.isLong() && s.key.high == k.high, k.isLong() && s.key.isLong() && string(s.key.in(t.keys)) == string(k.in(t.queuedKeys)):
			return s
		}
	}
}

func (t *Table[V]) resize(size int) {
	old, freeOld := t.slots, t.freeSlots
	defer freeOld()
	t.slots, t.freeSlots = offheap.Make[slot[V]](size)
	t.shift = uint(64 - bits.TrailingZeros(uint(size)))
	for batch := range slices.Chunk(old, queueSize) {
		t.findHomes(batch, t.homes[:])
		for i, s := range batch {
			if s.key.high == 0 {
				continue
			}
			home := int(t.homes[i])
			for t.slots[home].key.high != 0 {
				home = (home + 1) & (size - 1)
			}
			t.slots[home] = s
		}
	}
}

func (t *Table[V]) empty() {
	wide := make([]byte, maxInlineKey+1)
	for i := range t.slots {
		switch s := &t.slots[i]; {
		case s.key.isLong():
			t.spill(s.key.in(t.keys), s.value)
		case s.key.high != 0:
			binary.LittleEndian.PutUint64(wide, s.key.low)
			binary.LittleEndian.PutUint64(wide[8:], s.key.high)
			t.spill(wide[:wide[maxInlineKey]-1], s.value)
		}
	}
	clear(t.slots)
	t.used, t.keys = 0, t.keys[:0]
}

// Drain hands all that the table holds to spill.
func (t *Table[V]) Drain() {
	t.flush()
	t.empty()
}

// Added returns the records that a drained table was given, and the bytes of their keys.
func (t *Table[V]) Added() (records, keyBytes int64) { return t.added, t.keyBytes }

// Close frees the table.
func (t *Table[V]) Close() {
	t.freeSlots()
	t.freeKeys()
}
