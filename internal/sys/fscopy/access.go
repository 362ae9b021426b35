package fscopy

import (
	"errors"
	"io/fs"

	"github.com/sapwood/sapwood/internal/sys/access"
)

// onlyGroupReads reports whether a mode lets the group read, and nobody else but the owner.
// For such a file it matters which group the copy has.
func onlyGroupReads(mode fs.FileMode) bool { return mode&0o044 == 0o040 }

// keepGroup gives the copy of a file the source's group, if the group decides who may read.
func keepGroup(from, to dir, n *Node) error {
	if !onlyGroupReads(n.Source.Mode) {
		return nil
	}
	if err := access.KeepGroup(to.path(n.Name), from.path(n.Name)); err != nil {
		return err
	}
	st, err := to.lstat(n.Name)
	n.Copy = st
	return err
}

const private = "another user's, and not readable"

// isPrivate reports whether reading the source at path failed for a reason that
// ScanOptions.SkipPrivate excuses.
func (t *Tree) isPrivate(path string, err error) bool {
	return t.skipPrivate && errors.Is(err, fs.ErrPermission) && access.Withheld(path)
}
