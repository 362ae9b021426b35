package fscopy

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sapwood/sapwood/internal/sys/sqlite"
)

type worker struct {
	*copier
	ctx context.Context
	buf []byte // for copyThroughBuffer
}

// workOnAll takes a directory of its own while there is one, and then helps the other workers.
func (w *worker) workOnAll() error {
	for i := w.started.Add(1); i <= int64(len(w.jobs)); i = w.started.Add(1) {
		if err := w.work(w.jobs[i-1]); err != nil {
			return err
		}
	}
	for _, j := range w.jobs {
		if err := w.work(j); err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) work(j *job) error {
	kids := j.dir.Kids
	if j.next.Load() >= int64(len(kids)) {
		return nil
	}
	w.meter.current.Store(&j.rel)
	from, err := openDir(filepath.Join(w.source, j.rel))
	gone := errors.Is(err, fs.ErrNotExist)
	if err != nil && !gone {
		return err
	}
	defer from.close()
	to, err := openDir(filepath.Join(w.dest, j.rel))
	if err != nil {
		return err
	}
	defer to.close()
	for i := j.next.Add(1); i <= int64(len(kids)) && w.ctx.Err() == nil; i = j.next.Add(1) {
		n := &kids[i-1]
		switch {
		case n.IsDir() || n.Omitted || n.done():
			continue
		case gone && n.copied():
			err = os.Remove(to.path(n.Name))
			if err == nil {
				err = fs.ErrNotExist
			}
		case gone:
			err = fs.ErrNotExist
		case n.IsLink():
			err = makeLink(to, n)
		default:
			err = w.makeFile(from, to, n)
		}
		switch {
		case errors.Is(err, sqlite.ErrBusy):
			w.omit(j.rel, n, sqlite.ErrBusy.Error())
		case errors.Is(err, fs.ErrNotExist):
			w.omit(j.rel, n, vanished)
		case err != nil && w.tree.isPrivate(from.path(n.Name), err):
			w.omit(j.rel, n, private)
		case err != nil:
			return fmt.Errorf("copy %q: %w", filepath.Join(w.source, j.rel, n.Name), err)
		}
		w.meter.files.Add(1)
	}
	return nil
}

// omit records that n, an entry of the directory at rel, has no copy, and why.
func (w *worker) omit(rel string, n *Node, reason string) {
	n.Omitted = true
	n.Copy = Stat{}
	w.tree.skip(Join(rel, n.Name), reason)
}

// done reports whether a Copy has nothing to do about n itself.
func (n *Node) done() bool { return n.copied() && n.due&toCompare == 0 }

func (w *worker) makeFile(from, to dir, n *Node) error {
	due := n.due
	n.due = 0
	database := w.tree.databases && sqlite.Plausible(n.Source.Size) && sqlite.Is(from.path(n.Name))
	if due&toCompare != 0 {
		if !database && Identical(from.path(n.Name), to.path(n.Name)) {
			w.meter.bytes.Add(n.Source.Size)
			return nil
		}
		if err := os.Remove(to.path(n.Name)); err != nil {
			return err
		}
	}
	if due&toLink != 0 {
		if !database { // SQLite corrupts a database that is opened by two names
			if err := w.linkFile(from, to, n); !errors.Is(err, errNoLink) {
				return err
			}
		}
		n.refused = true
	}
	if n.Source.Size > 0 && !w.wrote.Load() {
		w.wrote.Store(true)
	}
	copyContent := w.copyFile
	if database {
		copyContent = w.copyDatabase
	}
	if err := copyContent(from, to, n); err != nil {
		return err
	}
	return keepGroup(from, to, n)
}

func makeLink(to dir, n *Node) error {
	err := to.symlink(n)
	if err != nil {
		return err
	}
	n.Copy, err = to.lstat(n.Name)
	return err
}
