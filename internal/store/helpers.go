package store

import (
	"context"
	"io"
	"slices"

	"github.com/kubereduce/kubereduce/internal/parallel"
)

// ReadAll returns length bytes of object from offset on.
func ReadAll(ctx context.Context, s Store, object Object, offset, length int64) ([]byte, error) {
	reader, err := s.Open(ctx, object, Range{Offset: offset, Length: length})
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	data := make([]byte, length)
	if _, err := io.ReadFull(reader, data); err != nil {
		return nil, err
	}
	return data, nil
}

// Walk returns all files beneath dir, sorted by key. It follows links, except
// one that leads back to a folder it is already in.
func Walk(ctx context.Context, s Store, dir Location) ([]Object, error) {
	var files []Object
	for level := []*visit{{dir: dir, real: dir.Real()}}; len(level) > 0; {
		err := parallel.Each(ctx, parallel.Requests, level, func(ctx context.Context, v *visit) (err error) {
			v.listing, err = s.List(ctx, v.dir, "")
			return err
		})
		if err != nil {
			return nil, err
		}
		var next []*visit
		for _, v := range level {
			for _, object := range v.listing {
				if !object.IsDir {
					files = append(files, object)
				} else if target := object.Location.Real(); !v.cameThrough(target) {
					next = append(next, &visit{dir: object.Location, real: target, parent: v})
				}
			}
			v.listing = nil
		}
		level = next
	}
	slices.SortFunc(files, byKey)
	return files, nil
}

type visit struct {
	dir, real Location
	parent    *visit
	listing   []Object
}

func (v *visit) cameThrough(folder Location) bool {
	return v != nil && (v.real == folder || v.parent.cameThrough(folder))
}
