package shuffle

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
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

func (k tableKey) hash() uint64 {
	if k.isLong() {
		return k.low
	}
	hi, lo := bits.Mul64(k.low^0x9e3779b97f4a7c15, k.high^0xd6e8feb86659fd93)
	return (hi ^ lo) * 0xff51afd7ed558ccd
}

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

	slots    []slot[V]
	shift    uint
	used     int
	maxSlots int
	added    int64
	touched  uint64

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

// Add folds a value into its key's.
func (t *Table[V]) Add(key []byte, value V) {
	var k tableKey
	if n := len(key); n <= maxInlineKey && cap(key) > maxInlineKey {
		// Loading past the key and masking is far cheaper than a copy of varying length.
		wide, mask := key[:maxInlineKey+1], inlineMasks[n]
		k = tableKey{binary.LittleEndian.Uint64(wide) & mask.low, binary.LittleEndian.Uint64(wide[8:])&mask.high | uint64(n+1)<<56}
	} else if k = t.copyKey(key, value); k.high == 0 {
		return
	}
	t.queue[uint(t.queued)%queueSize] = slot[V]{k, value}
	if t.queued++; t.queued == queueSize {
		t.flush()
	}
}

// copyKey returns the zero key if the record was too large and went straight to spill.
func (t *Table[V]) copyKey(key []byte, value V) tableKey {
	if len(key) <= maxInlineKey {
		var wide [maxInlineKey + 1]byte
		copy(wide[:], key)
		return tableKey{binary.LittleEndian.Uint64(wide[:]), binary.LittleEndian.Uint64(wide[8:]) | uint64(len(key)+1)<<56}
	}
	if 4+len(key) > cap(t.keys)/queueSize {
		t.added++
		t.spill(key, value)
		return tableKey{}
	}
	k := tableKey{maphash.Bytes(t.seed, key), longKey | uint64(len(t.queuedKeys))}
	t.queuedKeys = appendKey(t.queuedKeys, key)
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
	slots, shift, homes := t.slots, t.shift&63, t.homes[:len(batch)]
	var touched uint64
	for i := range batch {
		home := batch[i].key.hash() >> shift
		homes[i] = uint32(home)
		touched += slots[home].key.high
	}
	t.touched = touched

	for i := range batch {
		queued := &batch[i]
		s := &slots[homes[i]]
		if s.key != queued.key || queued.key.isLong() {
			if s = t.find(int(homes[i]), queued); s == nil {
				continue
			}
		}
		s.value = t.fold(s.value, queued.value)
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
	for _, s := range old {
		if s.key.high != 0 {
			i := int(s.key.hash() >> t.shift)
			for t.slots[i].key.high != 0 {
				i = (i + 1) & (size - 1)
			}
			t.slots[i] = s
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

// Added returns how many records were added up to the last Drain.
func (t *Table[V]) Added() int64 { return t.added }

// Close frees the table.
func (t *Table[V]) Close() {
	t.freeSlots()
	t.freeKeys()
}
