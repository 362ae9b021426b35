package fscopy

import (
	"path"
	"sync"
)

// Skip is a path that was not copied.
type Skip struct{ Path, Reason string }

// Tree is the selected part of a source directory, and the state of its copy.
// The zero value is empty.
type Tree struct {
	Root    Node
	Skipped []Skip // by the last Scan and since
	Cloned  bool   // the files share their blocks with the source
	// Allot says how many of the workers that the machine has use for go to this tree's Copy, which
	// waits while that is none. A large Copy asks five times a second. With nil, it has them all.
	Allot func(workers int) int

	databases   bool     // as in the last Scan's options
	skipPrivate bool     // likewise
	scanned     int64    // when the last Scan began
	stale       []string // paths that the next Copy must first remove from the copy
	outdated    int      // how many files and directories that is
	mu          sync.Mutex
}

// Omit leaves the node at rel out of the copy, from the next Copy on.
func (t *Tree) Omit(rel string) {
	if n := t.Root.Find(rel); n != nil && !n.Omitted {
		n.Omitted = true
		t.discard(t.Root.Find(path.Dir(rel)), rel, n)
	}
}

// discard has the next Copy remove the copy of n, if there is one.
func (t *Tree) discard(parent *Node, rel string, n *Node) {
	if n.copied() {
		t.remove(parent, rel, n.count((*Node).copied))
	}
}

// remove has the next Copy remove a path of the copy, which holds count entries.
func (t *Tree) remove(parent *Node, rel string, count int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.stale = append(t.stale, rel)
	t.outdated += count
	parent.touched = true
}

// Stale reports whether the next Copy has anything to remove.
func (t *Tree) Stale() bool { return len(t.stale) > 0 }

// Outdated reports whether a new copy would be quicker than the correction of the one that
// there is. Deleting a file can take twice as long as making one.
func (t *Tree) Outdated() bool {
	return t.outdated > 1000 && 2*t.outdated > t.Root.count((*Node).copied)
}

// StartOver forgets the copy. The next Copy needs a new directory.
func (t *Tree) StartOver() {
	t.Root.forget()
	t.stale = nil
	t.outdated = 0
}

// Missing returns how many bytes the next Copy has to write, at most.
func (t *Tree) Missing() (bytes int64) {
	t.Root.Dirs("", func(_ string, dir *Node) bool {
		for i := range dir.Kids {
			if kid := &dir.Kids[i]; !kid.IsDir() && !kid.copied() && kid.due&toLink == 0 {
				bytes += kid.Source.Size
			}
		}
		return true
	})
	return bytes
}

func (t *Tree) skip(rel, reason string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.Skipped = append(t.Skipped, Skip{rel, reason})
}

// Join joins a slash-separated path, which may be empty, and a name.
func Join(rel, name string) string {
	if rel == "" {
		return name
	}
	return rel + "/" + name
}
