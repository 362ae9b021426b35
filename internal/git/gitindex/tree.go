package gitindex

import (
	"encoding/binary"
	"encoding/hex"
	"hash"
	"slices"
	"strconv"
	"strings"
)

// Tree is a tree object that holds a directory of an index. Git need not have the object.
type Tree struct {
	ID       string
	Content  []byte
	Subtrees []*Tree

	hash []byte // the bytes of ID
}

// Tree returns the tree that "git write-tree" would make of the index. It returns nil if no tree
// can hold all that the index refers to: the index has a conflict or remembers one, or is split or
// sparse. ix may be nil.
func (ix *Index) Tree() *Tree {
	if ix == nil || !ix.Plain() || len(ix.extensions("REUC")) > 0 {
		return nil
	}
	staged := ix.entries
	if slices.ContainsFunc(staged, entry.isOnlyIntended) {
		staged = slices.DeleteFunc(slices.Clone(staged), entry.isOnlyIntended)
	}
	m := treeMaker{index: ix, digest: ix.newDigest(), rest: staged}
	return m.treeOf("")
}

func (e entry) isOnlyIntended() bool { return len(e.flags) == 4 && e.flags[2]&intentToAdd != 0 }

// treeMaker makes the trees of one index. An index is in the very order that trees have.
type treeMaker struct {
	index  *Index
	digest hash.Hash
	rest   []entry // those that are in no tree yet
	open   []byte  // the content so far of each tree that is being made, outermost first
}

// treeOf makes a tree of the next entries, as far as their paths have a prefix.
func (m *treeMaker) treeOf(prefix string) *Tree {
	tree := new(Tree)
	start := len(m.open)
	for len(m.rest) > 0 && strings.HasPrefix(m.rest[0].path, prefix) {
		e := m.rest[0]
		name, _, isDirectory := strings.Cut(e.path[len(prefix):], "/")
		if !isDirectory {
			m.add(binary.BigEndian.Uint32(e.record[modeAt:]), name, m.index.id(e))
			m.rest = m.rest[1:]
			continue
		}
		subtree := m.treeOf(e.path[:len(prefix)+len(name)+1])
		tree.Subtrees = append(tree.Subtrees, subtree)
		m.add(directoryMode, name, subtree.hash)
	}
	tree.Content = slices.Clone(m.open[start:])
	m.open = m.open[:start]
	m.digest.Reset()
	m.digest.Write([]byte("tree " + strconv.Itoa(len(tree.Content)) + "\x00"))
	m.digest.Write(tree.Content)
	tree.hash = m.digest.Sum(nil)
	tree.ID = hex.EncodeToString(tree.hash)
	return tree
}

const directoryMode = 0o40000

// add appends an entry to the innermost open tree.
func (m *treeMaker) add(mode uint32, name string, id []byte) {
	m.open = strconv.AppendUint(m.open, uint64(mode), 8)
	m.open = append(m.open, ' ')
	m.open = append(m.open, name...)
	m.open = append(m.open, 0)
	m.open = append(m.open, id...)
}
