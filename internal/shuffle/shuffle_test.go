package shuffle

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kubereduce/kubereduce/internal/store"
)

type record struct{ key, value string }

// memoryStore serves map outputs by their keys.
type memoryStore struct {
	store.Store
	objects map[string][]byte
}

func (m memoryStore) Open(_ context.Context, object store.Object, r store.Range) (io.ReadCloser, error) {
	data := m.objects[object.Location.Key]
	if r.Offset+r.Length > int64(len(data)) {
		return nil, store.ErrChanged
	}
	return io.NopCloser(bytes.NewReader(data[r.Offset : r.Offset+r.Length])), nil
}

func newTestWriter(sink io.Writer, memory int64, compress bool) *Writer {
	return NewWriter(sink, WriterOptions{
		Memory: memory, Buffer: memory / 2, SmallRuns: 2, Partitions: 1, Compress: compress, Sampler: NewSampler(0, 1, 2, nil),
		Fail: func(error) {}, Spilled: new(int64),
	})
}

func write(t testing.TB, records []record, memory int64, compress bool) ([]byte, Output) {
	var object bytes.Buffer
	w := newTestWriter(&object, memory, compress)
	defer w.Close()
	for _, r := range records {
		w.Add(0, []byte(r.key), []byte(r.value))
	}
	output, err := w.Finish()
	if err != nil {
		t.Fatal(err)
	}
	return object.Bytes(), output
}

func merge(t testing.TB, object []byte, output Output, share Share, memory int64, each func(*Records)) (failed error) {
	m, err := NewMerge(t.Context(), []MapOutput{{Task: 3, Location: store.Location{Key: "map"}, Output: output}}, MergeOptions{
		Store: memoryStore{objects: map[string][]byte{"map": object}}, Share: share, Memory: memory, Scratch: t.TempDir(),
		Fail: func(err error) { failed = err }, Records: new(int64), Groups: new(int64), Spilled: new(int64),
	})
	if err != nil {
		return err
	}
	defer m.Close()
	in, err := m.Records(t.Context())
	if err != nil {
		return err
	}
	for in.Next() {
		each(in)
	}
	return failed
}

func TestAnyKeyRangeComesBackSortedAndStable(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		alphabet := []string{"\x00\x01", "abcdefghijklmnopqrstuvwxyz", "0123456789", "\x00\x7f\x80\xff"}[seed%4]
		stem, spread := strings.Repeat("p", []int{0, 5, 300}[seed%3]), 1+random.IntN(25)
		newKey := func() string {
			key := []byte(stem[:len(stem)-random.IntN(min(len(stem), 2)+1)])
			for range random.IntN(spread) {
				key = append(key, alphabet[random.IntN(len(alphabet))])
			}
			return string(key)
		}
		records := make([]record, random.IntN(20_000))
		for i := range records {
			records[i] = record{newKey(), fmt.Sprint(i)}
		}
		memory := int64(32 << 10 << random.IntN(9))
		object, output := write(t, records, memory, seed%2 == 0)

		slices.SortStableFunc(records, func(a, b record) int { return strings.Compare(a.key, b.key) })
		cuts := [][]byte{[]byte(newKey()), []byte(newKey())}
		slices.SortFunc(cuts, bytes.Compare)
		var got []record
		for reducer := range 4 {
			err := merge(t, object, output, RangeShare(cuts, reducer), memory, func(in *Records) {
				if isNew := len(got) == 0 || got[len(got)-1].key != string(in.Key); in.NewGroup != isNew {
					t.Fatalf("seed %d: NewGroup is %v at %q", seed, in.NewGroup, in.Key)
				}
				got = append(got, record{string(in.Key), string(in.Value)})
			})
			if err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
		}
		if !slices.Equal(got, records) {
			t.Fatalf("seed %d: got %d records, which are not the %d put in, in order", seed, len(got), len(records))
		}
	}
}

func TestKeysThatDifferAroundTheLastColumn(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	records := make([]record, 400)
	for i := range records {
		stem := strings.Repeat("p", (lastColumn-2)*columnSize+random.IntN(4*columnSize))
		records[i] = record{stem + []string{"", "a", "q", "qa"}[random.IntN(4)], fmt.Sprint(i)}
	}
	object, output := write(t, records, 4<<20, false)
	slices.SortStableFunc(records, func(a, b record) int { return strings.Compare(a.key, b.key) })
	var got []record
	err := merge(t, object, output, Share{}, 64<<20, func(in *Records) {
		if isNew := len(got) == 0 || got[len(got)-1].key != string(in.Key); in.NewGroup != isNew {
			t.Errorf("NewGroup is %v at record %d", in.NewGroup, len(got))
		}
		got = append(got, record{string(in.Key), string(in.Value)})
	})
	if err != nil || !slices.Equal(got, records) {
		t.Errorf("got %d records that are not those put in, in order, and %v", len(got), err)
	}
}

func smallObject(t testing.TB, compress bool) ([]byte, Output) {
	var records []record
	for i := range 60 {
		records = append(records, record{fmt.Sprint("key", i*7%60), "a value that repeats"})
	}
	return write(t, records, 8<<10, compress)
}

func TestEveryDamagedOrMissingByteLosesTheMap(t *testing.T) {
	for _, compress := range []bool{false, true} {
		object, output := smallObject(t, compress)
		for i := range object {
			flipped := bytes.Clone(object)
			flipped[i] ^= 1 << (i % 8)
			for _, damaged := range [][]byte{flipped, object[:i]} {
				err := merge(t, damaged, output, Share{}, 1<<20, func(*Records) {})
				if lost, ok := errors.AsType[*LostError](err); !ok || !slices.Equal(lost.Tasks, []int{3}) {
					t.Fatalf("compress %v, byte %d of %d: got %v, want map 3 lost", compress, i, len(object), err)
				}
			}
		}
	}
}

// FuzzBlocks gives a payload a valid checksum, so that it reaches the decoder.
func FuzzBlocks(f *testing.F) {
	f.Add([]byte("\x00\x01\x01kv\x01\x00\x00"), false)
	f.Add([]byte("\x05\x01\x01kv"), false)
	f.Add([]byte("\x00\xff\xff\xff\xff\x7f\x00"), false)
	f.Add([]byte("\x05\x10\x00\x01\x01kv"), true)
	f.Fuzz(func(t *testing.T, payload []byte, compressed bool) {
		length := uint32(len(payload))
		if compressed {
			length |= compressedBit
		}
		object := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, length), checksum(0, length, payload))
		object = append(object, payload...)
		offset := int64(len(object))
		index := indexEntry{first: true, stored: len(object), decoded: 1 << 10}.appendTo(nil)
		output := Output{Size: offset + int64(len(index)), IndexOffset: offset, IndexChecksum: checksum(offset, 0, index)}
		err := merge(t, append(object, index...), output, Share{}, 1<<20, func(*Records) {})
		if _, lost := errors.AsType[*LostError](err); err != nil && !lost {
			t.Errorf("got %v, want records or a lost map", err)
		}
	})
}

func TestHashPartitionIsHadoops(t *testing.T) {
	for _, key := range []string{"", "a", "\xe9", "four", "five5", "a longer key with \xff\x80 in it"} {
		h := int32(1)
		for _, b := range []byte(key) {
			h = 31*h + int32(int8(b))
		}
		if got, want := HashPartition([]byte(key), 1009), int(h&0x7fffffff)%1009; got != want {
			t.Errorf("%q goes to %d, want %d", key, got, want)
		}
	}
}

func TestAHeavyKeyDoesNotStarveTheOtherReducers(t *testing.T) {
	keys := slices.Repeat([][]byte{[]byte("a")}, 90)
	for _, key := range "bcdefg" {
		keys = append(keys, []byte{byte(key)})
	}
	if got := fmt.Sprintf("%s", Cuts([]Samples{{Weight: 10, Keys: keys}}, 4)); got != "[b d f]" {
		t.Errorf("got the cuts %s, want [b d f]", got)
	}
}
