package protocol

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/kubereduce/kubereduce/internal/store"
)

// ErrDamaged is a stored message that does not parse, or has the wrong digest.
var ErrDamaged = errors.New("is damaged")

// Put stores a message as JSON and returns its digest.
func Put(ctx context.Context, s store.Store, location store.Location, message any) (digest string, err error) {
	data, err := json.Marshal(message)
	if err != nil {
		return "", err
	}
	return Digest(data), s.Put(ctx, location, data)
}

// Get reads a stored message. It checks the digest unless that is empty.
func Get[T any](ctx context.Context, s store.Store, location store.Location, digest string) (*T, error) {
	data, err := s.Get(ctx, location)
	if err != nil {
		return nil, err
	}
	if digest != "" && digest != Digest(data) {
		return nil, fmt.Errorf("%s %w", location, ErrDamaged)
	}
	message := new(T)
	if err := decode(location, data, message); err != nil {
		return nil, err
	}
	return message, nil
}

// DigestOf returns the digest that Put would.
func DigestOf(message any) string {
	data, _ := json.Marshal(message) // if it cannot be, Put says so
	return Digest(data)
}

// IsAbsent reports whether Get failed because there is no usable message.
func IsAbsent(err error) bool { return errors.Is(err, store.ErrNotFound) || errors.Is(err, ErrDamaged) }

func decode(location store.Location, data []byte, message any) error {
	if err := json.Unmarshal(data, message); err != nil {
		return fmt.Errorf("%s %w: %w", location, ErrDamaged, err)
	}
	return nil
}
