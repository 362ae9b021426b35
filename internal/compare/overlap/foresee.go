package overlap

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sapwood/sapwood/internal/git"
	"github.com/sapwood/sapwood/internal/repo"
	"github.com/sapwood/sapwood/internal/sys/pathid"
)

// foresee returns the pairs, with their hunks alone, that giving a file in the worktree at
// top this content would add to. Only the lines that it changes count as that worktree's.
// The hunks are those of conflicts, as [Run] would find them afterwards.
func foresee(ctx context.Context, r *repo.Repo, worktrees []repo.Worktree, top, file, content string) ([]*Pair, error) {
	// Most worktrees have the file as it is here, and so need no process.
	here, known := plainContent(filepath.Join(top, file))
	worktrees = slices.DeleteFunc(slices.Clone(worktrees), func(w repo.Worktree) bool {
		there, knownThere := plainContent(filepath.Join(w.Path, file))
		return w.Path != top && known && knownThere && there == here
	})
	if len(worktrees) < 2 {
		return nil, nil
	}
	c, err := begin(ctx, r, worktrees, false)
	if err != nil {
		return nil, err
	}
	defer c.box.Close()
	c.box = c.box.Offline()
	side := c.side(top)
	if side == nil {
		return nil, nil
	}
	if err := c.snapshotFile(ctx, side, file); err != nil {
		return nil, err
	}
	if side.commit == "" {
		return nil, nil
	}
	edited, err := c.commitEdit(ctx, side.commit, file, content)
	if err != nil {
		return nil, err
	}
	side.from = side.commit
	side.commit = edited
	if err := c.findStarts(ctx); err != nil {
		return nil, err
	}
	if err := c.pair(ctx, func(a, b *Side) bool { return a == side || b == side }); err != nil {
		return nil, err
	}
	if err := c.settle(ctx, goals{conflicts: c.ConflictsKnown, hunks: true}); err != nil {
		return nil, err
	}
	for _, p := range c.Pairs {
		if c.ConflictsKnown && p.Err == nil { // a merge driver may join lines that touch
			p.Hunks = slices.DeleteFunc(p.Hunks, func(h Hunk) bool { return !slices.Contains(p.Conflicts, h.Path) })
		}
	}
	return slices.DeleteFunc(c.Pairs, func(p *Pair) bool { return len(p.Hunks) == 0 }), nil
}

// snapshotFile gives each side a commit with as much of its uncommitted work as bears on one of
// the editor's files. That is the file alone, unless a side lacks it and may know it by another name.
func (c *Comparison) snapshotFile(ctx context.Context, editor *Side, file string) error {
	fileAlone := reading{file: file}
	if err := c.snapshot(ctx, c.Sides, fileAlone); err != nil {
		return err
	}
	lacking := slices.DeleteFunc(slices.Clone(c.Sides), func(side *Side) bool {
		return side.Top == "" || pathid.Exists(filepath.Join(side.Top, file))
	})
	mayBeRenamed := len(lacking) > 0 && !slices.Contains(lacking, editor)
	if !mayBeRenamed {
		return nil
	}
	if err := c.snapshotWhole(ctx, []*Side{editor}, fileAlone); err != nil {
		return err
	}
	isNew, err := c.hasCreated(ctx, editor, file)
	if err != nil {
		return err
	}
	if isNew {
		return nil
	}
	return c.snapshotWhole(ctx, lacking, fileAlone)
}

// snapshotWhole reads all the uncommitted work of some sides. One that cannot be read so, as with
// too many untracked files, is read in the other way.
func (c *Comparison) snapshotWhole(ctx context.Context, sides []*Side, otherwise reading) error {
	if err := c.snapshot(ctx, sides, reading{}); err != nil {
		return err
	}
	unread := slices.DeleteFunc(slices.Clone(sides), func(side *Side) bool { return side.Err == nil })
	return c.snapshot(ctx, unread, otherwise)
}

// hasCreated reports whether a side's own work adds a file and deletes none that it may have been.
func (c *Comparison) hasCreated(ctx context.Context, side *Side, file string) (bool, error) {
	if err := c.findStarts(ctx); err != nil {
		return false, err
	}
	log, err := c.readChanges(ctx, []git.Span{side.own()})
	if err != nil {
		return false, err
	}
	own := log[side.own()]
	moved, likenesses := own.renameWork()
	return own.files[file].Status == 'A' && moved+likenesses == 0, nil
}

// commitEdit returns a commit on parent that gives a file this content.
func (c *Comparison) commitEdit(ctx context.Context, parent, file, content string) (string, error) {
	err := c.box.ReadBlobs(ctx, []string{parent + ":" + file}, func(_ int, _ int64, blob io.Reader) error {
		stored, err := io.ReadAll(blob)
		if !strings.Contains(string(stored), "\r\n") { // git has converted them
			content = strings.ReplaceAll(content, "\r\n", "\n")
		}
		return err
	})
	if err != nil {
		return "", err
	}
	edit := &git.Draft{Parents: []string{parent}, Files: []git.DraftFile{{Path: file, Mode: plainMode, Content: content}}}
	err = c.box.Commit(ctx, []*git.Draft{edit})
	return edit.ID, err
}

// plainContent returns what a file holds, which is nothing if it is missing. It does not know
// that of a huge one, or of a link, which may lead to a device or a pipe.
func plainContent(path string) (content string, known bool) {
	if info, err := os.Lstat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > hugeFile) {
		return "", false
	}
	raw, _ := os.ReadFile(path)
	return string(raw), true
}
