package shuffle

import (
	"math/rand/v2"
	"testing"
)

func TestHashIsJavasWhateverFollowsTheKey(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	buffer := make([]byte, 48)
	for i := range 20_000 {
		_, _ = random.Read(buffer)
		length := i % 33
		key, want := buffer[:length:length+i%11], int32(i)
		for _, b := range key {
			want = 31*want + int32(int8(b))
		}
		if got := Hash(int32(i), key); got != want {
			t.Fatalf("%x: got %d, want %d", key, got, want)
		}
	}
}
