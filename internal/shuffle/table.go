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
	queueSize  = 256 // so that a uint8 is a position in the queue
	firstSlots = 1 << 10
	frontSlots = 1 << 12
	// A slot holds an item's number and, above that, eight bits of its hash.
	itemMask = 1<<24 - 1
	// slotsCost is the most that slots take for each item.
	slotsCost = 16
	// typicalLongKey is how far into a long key it is worth prefetching.
	typicalLongKey = 40
)

type item[V any] struct {
	key   tableKey
	value V
}

// Table folds the values of equal keys before they are sorted. Items lie in the
// order first seen, which keeps the frequent ones together in the cache, and
// are found through open-addressed slots. Keys are looked up a queue at a time,
// so that their cache misses overlap. V must hold no pointers.
type Table[V any] struct {
	queued int
	queue  [queueSize]item[V]
	// For each key of the queue: its hash, and the item that it probably is. rare lists those not in front.
	hashes  [queueSize]uint64
	guesses [queueSize]uint32
	rare    [queueSize]uint8
	// queuedKeys holds the long keys of queue, and keys those of items.
	queuedKeys, keys []byte

	items []item[V] // the first is unused
	slots []uint32
	// front has copies of the first slots filled, and is small enough to stay in the cache.
	front [frontSlots]uint32

	added, keyBytes int64
	touched         uint64

	fold                           func(earlier, later V) V
	spill                          func(key []byte, value V)
	seed                           maphash.Seed
	freeItems, freeSlots, freeKeys func()
}

// NewTable returns a table of about the given memory. When it is full, and at
// Drain, it hands all it holds to spill. It must be closed.
func NewTable[V any](memory int64, fold func(earlier, later V) V, spill func(key []byte, value V)) *Table[V] {
	t := &Table[V]{fold: fold, spill: spill, seed: maphash.MakeSeed(), freeSlots: func() {}}
	fitting := memory * 2 / 3 / int64(unsafe.Sizeof(item[V]{})+slotsCost)
	t.items, t.freeItems = offheap.Make[item[V]](int(min(max(fitting, 1+queueSize), itemMask)))
	t.keys, t.freeKeys = offheap.Make[byte](int(memory / 3))
	t.items, t.keys = t.items[:1], t.keys[:0]
	t.resize(firstSlots)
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
	t.queue[t.queued] = item[V]{k, value}
	if t.queued++; t.queued == queueSize {
		t.flush()
	}
}

func (t *Table[V]) flush() {
	if len(t.items)+t.queued > cap(t.items) || len(t.keys)+len(t.queuedKeys) > cap(t.keys) {
		t.empty()
	}
	if len(t.items)+t.queued > len(t.slots)/2 {
		t.resize(2 * len(t.slots))
	}
	queue := t.queue[:t.queued]
	for i, guess := range t.guess(t.hash(queue)) {
		queued, known := &queue[i], &t.items[guess]
		if (known.key != queued.key || known.key.high >= longKey) && !t.sameLongKey(known.key, queued.key) {
			if known = t.find(i); known == nil {
				continue
			}
		}
		known.value = t.fold(known.value, queued.value)
	}
	t.added += int64(t.queued)
	t.queued, t.queuedKeys = 0, t.queuedKeys[:0]
}

// hash fills hashes for a batch.
func (t *Table[V]) hash(batch []item[V]) []uint64 {
	hashes := t.hashes[:len(batch)]
	for i := range batch {
		k := &batch[i].key
		hi, lo := bits.Mul64(k.low^0x9e3779b97f4a7c15, min(k.high, longKey)^0xd6e8feb86659fd93)
		hashes[i] = hi ^ lo
	}
	return hashes
}

// guess finds each key's item by its tag alone, and brings that into the cache.
// Each loop does little but load, so that many misses are under way at once.
func (t *Table[V]) guess(hashes []uint64) []uint32 {
	slots, items, guesses, mask := t.slots, t.items, t.guesses[:len(hashes)], uint64(len(t.slots)-1)
	n := 0
	for i, h := range hashes {
		slot := t.front[h%frontSlots]
		guesses[i], t.rare[uint8(n)] = slot&itemMask, uint8(i)
		n += int(min((slot^uint32(h>>32))>>24, 1))
	}
	rare := t.rare[:n]
	for _, i := range rare {
		guesses[i] = slots[hashes[i]&mask]
	}
	for _, i := range rare {
		slot, tag := guesses[i], uint32(hashes[i]>>32)
		for at := hashes[i] + 1; slot^tag > itemMask && slot != 0; at++ {
			slot = slots[at&mask]
		}
		guesses[i] = slot & itemMask
	}
	var touched uint64
	for _, i := range rare {
		// An item may straddle two cache lines.
		known := &items[guesses[i]]
		touched += known.key.low + uint64(*(*byte)(unsafe.Add(unsafe.Pointer(known), unsafe.Sizeof(*known)-1)))
	}
	if len(t.queuedKeys) > 0 {
		keys := t.keys[:cap(t.keys)]
		for i, guess := range guesses {
			if t.queue[uint8(i)].key.high >= longKey {
				start := max(items[guess].key.high, longKey) - longKey
				touched += uint64(keys[start] + keys[min(start+typicalLongKey, uint64(len(t.keys)), uint64(len(keys)-1))])
			}
		}
	}
	t.touched = touched
	return guesses
}

func (t *Table[V]) sameLongKey(known, queued tableKey) bool {
	return known.low == queued.low && min(known.high, queued.high) >= longKey && string(known.in(t.keys)) == string(queued.in(t.queuedKeys))
}

// find returns the item of a queued key or, if it has none, adds it and returns nil.
func (t *Table[V]) find(index int) *item[V] {
	queued, h, mask := &t.queue[index], t.hashes[index], uint64(len(t.slots)-1)
	isLong := queued.key.high >= longKey
	for at := h & mask; t.slots[at] != 0; at = (at + 1) & mask {
		if t.slots[at]^uint32(h>>32) > itemMask {
			continue
		}
		known := &t.items[t.slots[at]&itemMask]
		if !isLong && known.key == queued.key || t.sameLongKey(known.key, queued.key) {
			return known
		}
	}
	t.place(h, len(t.items))
	if t.items = append(t.items, *queued); isLong {
		t.items[len(t.items)-1].key.high = longKey | uint64(len(t.keys))
		t.keys = appendKey(t.keys, queued.key.in(t.queuedKeys))
	}
	return nil
}

func (t *Table[V]) resize(size int) {
	t.freeSlots()
	t.slots, t.freeSlots = offheap.Make[uint32](size)
	// A page that is read first is mapped twice.
	clear(t.slots)
	number := 1
	for batch := range slices.Chunk(t.items[1:], queueSize) {
		for _, h := range t.hash(batch) {
			t.place(h, number)
			number++
		}
	}
}

func (t *Table[V]) place(h uint64, number int) {
	slot, mask := uint32(h>>32)&^itemMask|uint32(number), uint64(len(t.slots)-1)
	at := h & mask
	for t.slots[at] != 0 {
		at = (at + 1) & mask
	}
	if t.slots[at] = slot; t.front[h%frontSlots] == 0 {
		t.front[h%frontSlots] = slot
	}
}

func (t *Table[V]) empty() {
	scratch := new([maxInlineKey + 1]byte)
	for _, known := range t.items[1:] {
		t.spill(known.key.bytes(t.keys, scratch), known.value)
	}
	clear(t.slots)
	clear(t.front[:])
	t.items, t.keys = t.items[:1], t.keys[:0]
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
	t.freeItems()
	t.freeSlots()
	t.freeKeys()
}
