package blobs

import (
	"bufio"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/zlib"
)

// ErrShrunk reports a file that became shorter while it was read.
var ErrShrunk = errors.New("the file became shorter while it was read")

// SumFile is [Sum] for a file of any size.
func SumFile(path, like string) (id string, err error) { return copyAsObject(io.Discard, path, like) }

// FileIs reports whether a file has the very bytes of a blob.
func FileIs(path, id string) bool {
	own, err := SumFile(path, id)
	return err == nil && own == id
}

// copyAsObject writes a blob's header and a file's content to w, and returns the blob's ID. Of a
// file that is growing, it takes what was there at the start.
func copyAsObject(w io.Writer, path, like string) (id string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	if _, err := w.Write(header(info.Size())); err != nil {
		return "", err
	}
	digest := newDigest(info.Size(), like)
	_, err = io.CopyN(io.MultiWriter(w, digest), file, info.Size())
	if errors.Is(err, io.EOF) {
		return "", ErrShrunk
	}
	if err != nil {
		return "", err
	}
	return hex.EncodeToString(digest.Sum(nil)), nil
}

// PutFile is [Store.Put] for a file that is too large to hold in memory. expected is what
// [SumFile] gave; the ID differs from it if the file has changed since.
func (s Store) PutFile(path, expected string) (id string, room int64, err error) {
	if s.hasLoose(expected) {
		return expected, 0, nil
	}
	dir := filepath.Dir(s.loose(expected))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", 0, err
	}
	temp, err := os.CreateTemp(dir, ".sapwood-") // a sweep deletes one that a kill leaves
	if err != nil {
		return "", 0, err
	}
	defer os.Remove(temp.Name())
	defer temp.Close()

	// A command may be waiting for this save, so compressing is left to the next packing.
	buffered := bufio.NewWriterSize(temp, 256<<10)
	object, _ := zlib.NewWriterLevel(buffered, zlib.NoCompression) // the level is valid
	id, err = copyAsObject(object, path, expected)
	if err != nil {
		return "", 0, err
	}
	closeErr := object.Close()
	flushErr := buffered.Flush()
	if err := errors.Join(closeErr, flushErr); err != nil {
		return "", 0, err
	}
	size, err := temp.Seek(0, io.SeekCurrent)
	if err != nil {
		return "", 0, err
	}
	closeErr = temp.Close()
	mkdirErr := os.MkdirAll(filepath.Dir(s.loose(id)), 0o700)
	if err := errors.Join(closeErr, mkdirErr); err != nil {
		return "", 0, err
	}
	err = os.Rename(temp.Name(), s.loose(id))
	return id, blocks(size), err
}
