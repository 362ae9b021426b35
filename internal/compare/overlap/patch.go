package overlap

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/sapwood/sapwood/internal/branch/merged"
	"github.com/sapwood/sapwood/internal/git"
	"github.com/sapwood/sapwood/internal/git/gitdir"
	"github.com/sapwood/sapwood/internal/history/checkpoint"
	"github.com/sapwood/sapwood/internal/outcome/refusal"
	"github.com/sapwood/sapwood/internal/repo"
	"github.com/sapwood/sapwood/internal/repo/activity"
	"github.com/sapwood/sapwood/worktree/api"
)

// WritePatch writes the named worktree's own work as a patch, unless opts give the patch other ends.
func WritePatch(ctx context.Context, r *repo.Repo, out io.Writer, name string, opts api.PatchOptions) (*api.Patch, error) {
	if opts.Since != "" && opts.Other != "" {
		return nil, refusal.Usage("a patch leads from a checkpoint or to another worktree, not both")
	}
	if opts.New && (opts.Since != "" || opts.Other != "") {
		return nil, refusal.Usage("what is new is shown of one worktree, without another or a checkpoint")
	}
	ends, err := findPatchEnds(ctx, r, name, opts)
	if err != nil {
		return nil, err
	}
	capped := &cappedLines{to: out, room: opts.MaxBytes}
	if opts.MaxBytes > 0 {
		out = capped
	}
	patch, err := ends.write(ctx, r, opts, out)
	if err != nil && !capped.full {
		return nil, err
	}
	patch.Truncated = capped.full
	return patch, nil
}

// patchEnds says what a patch compares. With neither other nor since, that is the worktree's start
// and the worktree as it stands.
type patchEnds struct {
	worktree repo.Worktree
	other    *repo.Worktree         // the patch leads from the worktree to this one
	since    *checkpoint.Checkpoint // the patch leads from this checkpoint to the worktree
}

func findPatchEnds(ctx context.Context, r *repo.Repo, name string, opts api.PatchOptions) (*patchEnds, error) {
	all, err := r.List(ctx)
	if err != nil {
		return nil, err
	}
	var ends patchEnds
	if opts.Since != "" {
		ends.since, err = checkpoint.Find(r, opts.Since)
		if err != nil {
			return nil, err
		}
		top, _ := gitdir.WithKey(r.Loc.CommonDir, ends.since.Key)
		name = cmp.Or(name, top)
		if name == "" {
			return nil, fmt.Errorf("checkpoint %s is of %q, which is gone; name a worktree to compare it with", ends.since.ID, ends.since.Name)
		}
	}
	ends.worktree, err = r.FindAmong(all, name)
	if err != nil {
		return nil, err
	}
	if opts.Other != "" {
		other, err := r.FindAmong(all, opts.Other)
		if err != nil {
			return nil, err
		}
		ends.other = &other
	}
	return &ends, nil
}

// write writes the patch. Once it has begun to write, it returns its result with any error.
func (ends *patchEnds) write(ctx context.Context, r *repo.Repo, opts api.PatchOptions, out io.Writer) (*api.Patch, error) {
	w := ends.worktree
	worktrees := []repo.Worktree{w}
	if ends.other != nil && ends.other.Path != w.Path {
		worktrees = append(worktrees, *ends.other)
	}
	started := time.Now()
	c, err := begin(ctx, r, worktrees, true)
	if err != nil {
		return nil, err
	}
	defer c.box.Close()
	how := reading{whole: true, asItStands: ends.other != nil || ends.since != nil, pathspecs: opts.Paths, tracked: opts.Tracked}
	if err := c.survey(ctx, how); err != nil {
		return nil, err
	}
	for _, each := range worktrees {
		side := c.side(each.Path)
		switch {
		case side == nil:
			return nil, fmt.Errorf("worktree %q is not fully created", each.Path)
		case side.Gone:
			return nil, repo.NoWorktree(each.Name)
		case side.Err != nil:
			return nil, side.Err
		}
	}
	side := c.side(w.Path)
	if !how.asItStands {
		if _, err := c.skipMergedWork(ctx, []*Side{side}); err != nil {
			return nil, err
		}
	}
	last := c.side(worktrees[len(worktrees)-1].Path)
	result := &api.Patch{Name: w.Name, Base: side.Start, Rebasing: side.Rebasing, Nested: last.nested}
	result.OnlyStaged, err = c.onlyStaged(ctx, last)
	if err != nil {
		return nil, err
	}
	span := side.own()
	switch {
	case ends.other != nil:
		span = git.Span{From: side.commit, To: last.commit}
	case ends.since != nil:
		span.From, err = ends.since.Tree(ctx, r, c.box, w.Path)
		if err != nil {
			return nil, err
		}
	case side.hasLandedWork():
		result.Base, err = startBeforeRevert(ctx, r.Git, side)
		if err != nil {
			return nil, err
		}
		span.From = result.Base
	}
	gitDir, err := r.GitDir(w)
	if err != nil {
		return nil, err
	}
	showsOwnLines := !how.asItStands && !opts.Stat && !opts.Tracked
	isLook := opts.MarkSeen && showsOwnLines
	var own ownWork
	if opts.New || isLook {
		own, err = c.ownWork(ctx, w.Path, gitDir, span)
		if err != nil {
			return nil, err
		}
	}
	if opts.New {
		span.From, err = own.asSeen(ctx)
		if err != nil {
			return nil, err
		}
	}
	result.Files, err = writeSpan(ctx, c.box.View(w.Path, gitDir), span, opts, out)
	if err != nil {
		return result, err
	}
	if isLook {
		// Someone who may only read the repository still gets the patch, and the work stays unread.
		_ = own.markSeen(ctx, span, opts.Paths)
	}
	if isLook && len(opts.Paths) == 0 {
		_ = activity.NoteNoticed(gitDir, started) // likewise
	}
	return result, nil
}

// writeSpan writes the patch of a span, and returns its files if opts ask for those.
func writeSpan(ctx context.Context, view git.View, span git.Span, opts api.PatchOptions, out io.Writer) (files []api.PatchedFile, err error) {
	if span.From == span.To {
		return nil, nil
	}
	if opts.Reverse {
		span = git.Span{From: span.To, To: span.From}
	}
	if opts.Count {
		stats, err := statsOf(ctx, view, span, opts.Paths)
		if err != nil {
			return nil, err
		}
		for _, stat := range stats {
			files = append(files, patchedFile(stat))
		}
	}
	format := git.PatchFormat{Binary: opts.Binary, Stat: opts.Stat, Color: opts.Color, Width: cmp.Or(opts.Width, 80)}
	return files, view.Patch(ctx, betweenTrees(span), opts.Paths, format, out)
}

func patchedFile(stat git.FileStat) api.PatchedFile {
	ends := sha256.Sum256(fmt.Append(nil, stat.Old, stat.New))
	return api.PatchedFile{
		Path: stat.Path, From: stat.From, Change: kinds[stat.Status], Version: hex.EncodeToString(ends[:8]),
		Added: stat.Added, Deleted: stat.Deleted, Binary: stat.Binary,
	}
}

// onlyStaged returns a side's files that have a staged change, and are on disk as HEAD has them.
func (c *Comparison) onlyStaged(ctx context.Context, side *Side) ([]string, error) {
	if len(side.restaged) == 0 {
		return nil, nil
	}
	uncommitted := git.Span{From: side.head, To: side.commit}
	log, err := c.readChanges(ctx, []git.Span{uncommitted})
	if err != nil {
		return nil, err
	}
	onDisk := log[uncommitted]
	differs := func(path string) bool { return onDisk.files[path].Path != "" }
	return slices.DeleteFunc(slices.Clone(side.restaged), differs), onDisk.err
}

// hasLandedWork reports whether a side's start may have commits that the side itself made.
func (s *Side) hasLandedWork() bool {
	if s.Base == nil || len(s.lineage.Reached) == 0 {
		return false
	}
	return s.Start == s.head || slices.Contains(s.lineage.Reached, s.Start)
}

// startBeforeRevert returns a side's start, or where its work began that the base has merged and
// then reverted. A merge would land that work again.
func startBeforeRevert(ctx context.Context, g git.Git, side *Side) (string, error) {
	tip := merged.Tip{Commit: side.Start, Branch: side.worktree.Branch}
	standings, err := merged.JudgeAt(ctx, g, side.Base.Name, side.Base.head, []merged.Tip{tip})
	if err != nil {
		return "", err
	}
	commits := []string{side.Start}
	for _, work := range standings[0].TakenBack {
		commits = append(commits, work.Old)
	}
	return g.History().CommonAncestor(ctx, commits)
}
