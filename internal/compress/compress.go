// Package compress holds the codecs of users' input and output files.
package compress

import (
	"bufio"
	"io"
	"strings"

	"github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/kubereduce/kubereduce/internal/conf"
	"github.com/kubereduce/kubereduce/internal/store"
)

// Codec is a compression format.
type Codec struct {
	// Extension ends the names of its files, dot included.
	Extension string
	// newReader decodes all the streams in a file, in about the given memory.
	newReader func(r *bufio.Reader, memory int64) (io.ReadCloser, error)
	// NewWriter writes a valid stream even if it is given no bytes.
	NewWriter func(w io.Writer) (io.WriteCloser, error)

	names []string
}

var (
	gzipCodec = &Codec{
		Extension: ".gz",
		names:     []string{"GzipCodec", "gzip"},
		newReader: func(r *bufio.Reader, _ int64) (io.ReadCloser, error) { return gzip.NewReader(r) },
		NewWriter: func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil },
	}
	deflateCodec = &Codec{
		Extension: ".deflate",
		names:     []string{"DefaultCodec", "DeflateCodec", "deflate"},
		newReader: newZlibReader,
		NewWriter: func(w io.Writer) (io.WriteCloser, error) { return zlib.NewWriter(w), nil },
	}
	codecs = []*Codec{
		gzipCodec,
		deflateCodec,
		{
			Extension: ".bz2",
			names:     []string{"BZip2Codec", "bzip2"},
			newReader: newBzip2Reader,
			NewWriter: func(w io.Writer) (io.WriteCloser, error) { return bzip2.NewWriter(w, nil) },
		},
		{
			Extension: ".zst",
			names:     []string{"ZStandardCodec", "zstd"},
			newReader: newZstdReader,
			NewWriter: func(w io.Writer) (io.WriteCloser, error) {
				return zstd.NewWriter(w, zstd.WithZeroFrames(true), zstd.WithWindowSize(2<<20))
			},
		},
		framed(".snappy", snappyBlocks, "SnappyCodec", "snappy"),
		framed(".lz4", lz4Blocks, "Lz4Codec", "lz4"),
	}
)

// ForFile returns the codec of a stored file, or nil if it is plain.
func ForFile(file store.Object) *Codec {
	if file.Gzipped {
		return gzipCodec
	}
	for _, codec := range codecs {
		if strings.HasSuffix(file.Location.Key, codec.Extension) {
			return codec
		}
	}
	return nil
}

// ForOutput returns the codec that a job's options ask for, or nil.
func ForOutput(options *conf.Reader) *Codec {
	if !options.Bool(conf.Compress, false) {
		return nil
	}
	class := strings.TrimSpace(options.String(conf.CompressCodec, deflateCodec.names[0]))
	var known []string
	for _, codec := range codecs {
		for _, name := range codec.names {
			if strings.EqualFold(name, strings.TrimPrefix(class, "org.apache.hadoop.io.compress.")) {
				return codec
			}
		}
		known = append(known, codec.names[0])
	}
	options.Reject(conf.CompressCodec, "one of "+strings.Join(known, ", "))
	return nil
}

func newZstdReader(r *bufio.Reader, _ int64) (io.ReadCloser, error) {
	decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	return decoder.IOReadCloser(), nil
}

// zlibStreams reads on after the first stream, where zlib's reader would stop without a word.
type zlibStreams struct {
	io.ReadCloser
	source *bufio.Reader
}

func newZlibReader(r *bufio.Reader, _ int64) (io.ReadCloser, error) {
	stream, err := zlib.NewReader(r)
	return zlibStreams{stream, r}, err
}

func (z zlibStreams) Read(p []byte) (int, error) {
	n, err := z.ReadCloser.Read(p)
	if err == io.EOF {
		if _, err = z.source.Peek(1); err == nil {
			err = z.ReadCloser.(zlib.Resetter).Reset(z.source, nil)
		}
	}
	return n, err
}
