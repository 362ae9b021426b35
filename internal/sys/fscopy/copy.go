package fscopy

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sapwood/sapwood/internal/sys/access"
	"github.com/sapwood/sapwood/internal/sys/parallel"
	"github.com/sapwood/sapwood/internal/sys/pathid"
)

// Copy makes dest, a directory that nothing else uses, hold what the last Scan
// found. Directories stay writable for their owner until [Tree.Seal]. If
// progress is not nil it is called from one goroutine at a time.
func (t *Tree) Copy(ctx context.Context, source, dest string, progress func(Progress)) error {
	source, err := pathid.Resolve(source)
	if err != nil {
		return err
	}
	for _, rel := range t.stale {
		if err := RemoveAll(filepath.Join(dest, rel)); err != nil {
			return err
		}
	}
	t.stale = nil
	t.outdated = 0
	c := &copier{tree: t, source: source, dest: dest}
	if err := c.plan(); err != nil {
		return err
	}
	stopReporting := c.meter.report(progress)
	defer stopReporting()
	if err := c.copyFiles(ctx); err != nil {
		return err
	}
	if c.wrote.Load() {
		t.Cloned = !c.cannotClone.Load()
	}
	return c.finishDirs()
}

// finishDirs gives each directory that was touched its source's mode, time and group.
func (c *copier) finishDirs() error {
	return c.tree.Root.eachDir(func(rel string, dir *Node) error {
		if !dir.touched {
			return nil
		}
		dir.touched = false
		copied := filepath.Join(c.dest, rel)
		if err := finishDir(copied, dir); err != nil {
			return err
		}
		if onlyGroupReads(dir.Source.Mode) {
			return access.KeepGroup(copied, filepath.Join(c.source, rel))
		}
		return nil
	})
}

// eachDir is [Node.Dirs] for a visit that can fail. It stops at the first error.
func (n *Node) eachDir(visit func(rel string, dir *Node) error) error {
	var err error
	n.Dirs("", func(rel string, dir *Node) bool {
		if err == nil {
			err = visit(rel, dir)
		}
		return err == nil
	})
	return err
}

type copier struct {
	tree         *Tree
	source, dest string
	jobs         []*job
	started      atomic.Int64 // how many of the jobs have a worker
	settled      int64        // from then on, an edit of a source file must change its Stat
	cannotClone  atomic.Bool
	wrote        atomic.Bool // some content was copied or cloned
	meter        meter
}

// job is one directory's files. Several workers may share it.
type job struct {
	rel     string
	dir     *Node
	pending int
	next    atomic.Int64 // index in dir.Kids
}

// plan makes the directories and lists the work, largest directory first: files
// are created one at a time in each, so the largest is the critical path.
func (c *copier) plan() error {
	var err error
	c.tree.Root.Dirs("", func(rel string, n *Node) bool {
		j := &job{rel: rel, dir: n}
		if !n.copied() && err == nil {
			n.Copy = n.Source
			n.touched = true
			err = os.Mkdir(filepath.Join(c.dest, rel), 0o700)
		}
		for i := range n.Kids {
			kid := &n.Kids[i]
			if kid.Omitted || kid.done() {
				continue
			}
			n.touched = true
			if !kid.IsDir() {
				_, size := kid.Totals()
				j.pending++
				c.meter.expect(size)
				c.settled = max(c.settled, kid.Source.Ctime+tick(kid.Source.Ctime))
			}
		}
		if j.pending > 0 {
			c.jobs = append(c.jobs, j)
		}
		return err == nil
	})
	slices.SortStableFunc(c.jobs, func(a, b *job) int { return b.pending - a.pending })
	return err
}

func (c *copier) copyFiles(ctx context.Context) error {
	// A second edit within one tick of the clock leaves a file's Stat as it was.
	// Reading only after that tick makes sure that the copy has the edit.
	if wait := time.Until(time.Unix(0, c.settled)); wait > 0 && wait <= 2*time.Second {
		time.Sleep(wait)
	}
	group, groupCtx := errgroup.WithContext(ctx)
	hiring, stopHiring := context.WithCancel(groupCtx)
	defer stopHiring()
	work := func() error {
		defer stopHiring() // no file is left for a further worker
		w := &worker{copier: c, ctx: groupCtx}
		return w.workOnAll()
	}
	hired := 0
	for hired < c.meter.totalFiles && hiring.Err() == nil {
		for wanted := c.workers(); hired < wanted; hired++ {
			group.Go(work)
		}
		select {
		case <-hiring.Done():
		case <-time.After(200 * time.Millisecond):
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// fewFiles is how many files are copied in too short a time to wait for a turn.
const fewFiles = 1000

// workers returns how many workers the copy may have now.
func (c *copier) workers() int {
	count := parallel.Cores() + 1 // one more, as some wait for a directory's lock
	if c.tree.Allot != nil && c.meter.totalFiles > fewFiles {
		count = c.tree.Allot(count)
	}
	return min(count, c.meter.totalFiles)
}

func finishDir(path string, n *Node) error {
	if err := os.Chmod(path, n.Source.Mode|0o700); err != nil {
		return err
	}
	return dateDir(path, n)
}

func dateDir(path string, n *Node) error {
	return os.Chtimes(path, time.Time{}, time.Unix(0, n.Source.Mtime))
}

// Seal gives read-only directories their modes. No Copy can follow.
func (t *Tree) Seal(dest string) error {
	var errs []error
	t.Root.Dirs("", func(rel string, n *Node) bool {
		if n.Source.Mode&0o700 != 0o700 {
			errs = append(errs, os.Chmod(filepath.Join(dest, rel), n.Source.Mode))
		}
		return true
	})
	return errors.Join(errs...)
}
