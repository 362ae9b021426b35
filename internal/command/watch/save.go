package watch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sapwood/sapwood/internal/history/checkpoint"
	"github.com/sapwood/sapwood/internal/sys/dirwatch"
)

const (
	maxSaves  = 4                      // at a time
	slowSave  = 500 * time.Millisecond // after which another may begin beside it
	busyPause = 250 * time.Millisecond // between looks at a worktree that git or sapwood is changing
	retry     = 10 * time.Second       // after the same failure twice
)

// result is the outcome of a save.
type result struct {
	worktree  *worktree
	saved     *checkpoint.Saved
	outline   *outline
	unsettled bool // see newOutline
	err       error
}

// next returns the worktree to save now, if there is one, and when to ask again at the latest.
func (w *watcher) next(latest time.Time) (chosen *worktree, wake time.Time) {
	now := time.Now()
	if w.saves == maxSaves {
		return nil, latest
	}
	if w.saves > 0 && now.Sub(w.lastBegun) < slowSave {
		return nil, earlier(latest, w.lastBegun.Add(slowSave))
	}
	wake = latest
	for _, t := range w.worktrees {
		at, wanted := t.due()
		switch {
		case !wanted:
		case at.After(now):
			wake = earlier(wake, at)
		case chosen == nil || t.comesBefore(chosen):
			chosen = t
		}
	}
	if chosen == nil {
		return nil, wake
	}
	if !chosen.confirm() {
		return nil, now
	}
	if chosen.gitIsAtWork() || w.repo.Ops.Changing(chosen.Top) {
		chosen.notBefore = now.Add(busyPause)
		return nil, now
	}
	return chosen, now
}

func (w *watcher) beginSave(ctx context.Context, t *worktree) {
	if !w.repo.Has(t.Checkout) {
		t.notBefore = time.Now().Add(rest)
		w.survey()
		return
	}
	gitChanged := t.git.dirs.refresh()
	if gitChanged && t.outline != nil {
		t.active = time.Now()
	}
	t.git.entries = t.git.digestEntries()
	t.saving = true
	t.changed = false
	t.coverage.inSave = t.coverage.doubts
	t.firstWrite = time.Time{}
	t.again = time.Time{}
	w.saves++
	w.lastBegun = time.Now()

	r := w.repo
	began := w.lastBegun
	previous := t.outline
	isAskedAbout := w.questions != nil && !t.polled
	w.background.Go(func() {
		outcome := result{worktree: t}
		outcome.saved, outcome.err = checkpoint.Save(ctx, r, t.Checkout, checkpoint.ByWatcher, "")
		if outcome.err == nil {
			outcome.outline, outcome.unsettled = newOutline(t.Top, outcome.saved, began)
			if isAskedAbout {
				outcome.outline.addBlindSpots(outcome.saved.Snapshots[0], previous)
			}
		}
		w.results <- outcome
	})
}

func (w *watcher) finishSave(ctx context.Context, r result) {
	t := r.worktree
	t.saving = false
	w.saves--
	w.lastEnded = time.Now()
	t.notBefore = w.lastEnded.Add(rest)
	if w.worktrees[t.GitDir] != t || ctx.Err() != nil {
		return
	}
	if w.examined != nil {
		w.examined()
	}
	if r.err != nil {
		w.fail(t, r.err)
		return
	}
	t.problem = ""
	// A first save gives the worktree a key in its git directory, which is no sign of work.
	if t.outline == nil {
		if gitChanged := t.git.dirs.refresh(); gitChanged {
			t.change()
		}
	}
	if t.outline != nil && !slices.Equal(t.outline.unwatched, r.outline.unwatched) {
		t.journal.reset()
	}
	t.outline = r.outline
	t.coverage.cleared = t.coverage.inSave
	t.git.follow(t.GitDir, r.saved)
	t.logWritten = checkpoint.Written(w.repo, t.Checkout)
	if r.unsettled && r.saved.Fresh {
		t.again = time.Now().Add(2 * time.Second)
	}
	w.follow(t)
	if r.saved.Fresh && w.opts.Saved != nil {
		w.opts.Saved(r.saved)
	}
	w.tidyIfDue(ctx)
}

// fail has a worktree saved again later.
func (w *watcher) fail(t *worktree, err error) {
	t.change()
	switch {
	case errors.Is(err, checkpoint.ErrDisturbed):
	case t.problem == err.Error():
		t.notBefore = time.Now().Add(retry)
	default:
		t.problem = err.Error()
		w.warn(err)
	}
}

// follow watches the directories of a worktree's outline, or has it polled from now on.
func (w *watcher) follow(t *worktree) {
	if t.polled {
		return
	}
	mounts, isLocal := dirwatch.ReadMounts().Under(t.Top)
	if !slices.Equal(mounts, t.coverage.mounts) {
		t.journal.reset()
	}
	t.coverage.mounts = mounts
	t.coverage.isLocal = isLocal
	added, err := w.sets.Follow(t, t.outline.paths())
	if err != nil {
		t.polled = true
		w.warn(fmt.Errorf("%q is polled: %w", t.Top, err))
	}
	t.coverage.watches = w.sets.Count(t)
	for _, dir := range added { // it may have been written to since the save looked
		t.suspect(dir, time.Now())
		t.doubtWatches()
	}
}
