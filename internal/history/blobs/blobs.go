// Package blobs keeps file content that git's own store must not get, such as ignored files.
//
// A Store is a bare repository that only its owner can read, and that holds nothing but blobs.
// So content has the same ID here as in an index, and is kept once. This package writes loose
// objects itself, since starting git would take longer than a whole save; git reads them, and
// packs similar ones as changes to each other.
package blobs

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/klauspost/compress/zlib"
	"golang.org/x/sync/errgroup"

	"github.com/sapwood/sapwood/internal/git"
	"github.com/sapwood/sapwood/internal/git/gitdir"
	"github.com/sapwood/sapwood/internal/sys/statefile"
)

// Store is the content of one repository's history.
type Store struct{ Dir string }

// Of returns a repository's store, which need not exist.
func Of(commonDir string) Store { return Store{gitdir.History(commonDir, "content")} }

func (s Store) objects() string        { return filepath.Join(s.Dir, "objects") }
func (s Store) loose(id string) string { return filepath.Join(s.objects(), id[:2], id[2:]) }

func header(size int64) []byte { return fmt.Appendf(nil, "blob %d\x00", size) }

// newHash returns the hash function that made an ID.
func newHash(like string) hash.Hash {
	if len(like) == 2*sha256.Size {
		return sha256.New()
	}
	return sha1.New()
}

// newDigest starts the ID of a blob. like is any ID of the repository, and picks the hash function.
func newDigest(size int64, like string) hash.Hash {
	digest := newHash(like)
	digest.Write(header(size))
	return digest
}

// Sum returns the ID of some content. like is any ID of the repository, and picks the hash function.
func Sum(content []byte, like string) string {
	digest := newDigest(int64(len(content)), like)
	digest.Write(content)
	return hex.EncodeToString(digest.Sum(nil))
}

var compressors = sync.Pool{New: func() any {
	w, _ := zlib.NewWriterLevel(nil, zlib.BestSpeed) // the level is valid
	return w
}}

// Put stores content under its ID, and returns the room on disk that this took.
func (s Store) Put(id string, content []byte) (int64, error) {
	head := header(int64(len(content)))
	if s.hasLoose(id) {
		return 0, nil
	}
	var packed bytes.Buffer
	packed.Grow(len(content) / 2)
	w := compressors.Get().(*zlib.Writer)
	w.Reset(&packed)
	_, _ = w.Write(head) // a buffer cannot fail
	_, _ = w.Write(content)
	_ = w.Close()
	compressors.Put(w)
	if err := os.MkdirAll(filepath.Dir(s.loose(id)), 0o700); err != nil {
		return 0, err
	}
	err := statefile.WriteFile(s.loose(id), packed.Bytes(), 0o600)
	return blocks(int64(packed.Len())), err
}

// hasLoose reads the object, so that a damaged one is replaced and not relied on.
func (s Store) hasLoose(id string) bool {
	file, err := os.Open(s.loose(id))
	if err != nil {
		return false
	}
	defer file.Close()
	object, err := zlib.NewReader(file)
	if err != nil {
		return false
	}
	digest := newHash(id)
	_, err = io.Copy(digest, object)
	return err == nil && hex.EncodeToString(digest.Sum(nil)) == id
}

// Sizes returns the size in bytes of each of the blobs that this store or g's repository has.
func (s Store) Sizes(ctx context.Context, g git.Git, ids []string) (map[string]int64, error) {
	return g.Reading(s.objects()).Offline().ObjectDB().ObjectSizes(ctx, ids)
}

// Flush waits until some blobs are on the disk. Git has seen to those that are packed.
func (s Store) Flush(ids []string) error {
	paths := map[string]bool{s.objects(): true}
	for _, id := range ids {
		paths[s.loose(id)] = true
		paths[filepath.Dir(s.loose(id))] = true
	}
	var group errgroup.Group
	group.SetLimit(32) // a file system writes them out together
	for path := range paths {
		group.Go(func() error { return statefile.Flush(path) })
	}
	return group.Wait()
}

// blocks rounds a file's size up to what it takes on most file systems.
func blocks(size int64) int64 { return (size + 4095) &^ 4095 }
