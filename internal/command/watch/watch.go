package watch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sapwood/sapwood/internal/git/gitdir"
	"github.com/sapwood/sapwood/internal/history/checkpoint"
	"github.com/sapwood/sapwood/internal/repo"
	"github.com/sapwood/sapwood/internal/repo/watched"
	"github.com/sapwood/sapwood/internal/sys/dirwatch"
	"github.com/sapwood/sapwood/internal/sys/proc"
)

const (
	tick     = time.Second      // between polls
	resurvey = 4 * time.Second  // between reading where the worktrees are, without cause
	trim     = 10 * time.Second // after the last save, until unused memory is given back
)

// Options adjusts Run. Each function may be nil.
type Options struct {
	GitDirs []string // of the worktrees to watch; empty for all, those to come included
	Saved   func(*checkpoint.Saved)
	Warn    func(error)
	// Tidy thins out and packs the history in the watcher's stead. It is to return when it is done,
	// or when its context ends.
	Tidy func(context.Context)
}

// ErrGone says that the repository was deleted or moved while it was watched.
var ErrGone = errors.New("the repository has gone")

// watcher belongs to one goroutine. Only saves and tidies run beside it.
type watcher struct {
	repo *repo.Repo
	opts Options
	sets *dirwatch.Sets[*worktree] // nil if all worktrees are polled
	// goesOn is asked at each tick and before each save whether to keep watching. It may be nil.
	goesOn func() bool
	// ticked is called at each tick, and must not block. It may be nil.
	ticked func(context.Context)
	// examined is called after each save, even one that found its checkpoint taken by another
	// process. It may be nil.
	examined func()
	// questions come from other processes. It is nil if none are taken.
	questions <-chan watched.Asked
	mappings  proc.Mappings

	worktrees  map[string]*worktree // by git directory
	linked     int                  // how many linked worktrees the last survey found
	registered int                  // how many git has on record, missing ones included
	surveyed   time.Time
	refs       sharedRefs
	poller     poller

	saves      int       // that are running
	lastBegun  time.Time // of those
	lastEnded  time.Time // zero once memory has been given back
	results    chan result
	tidying    atomic.Bool
	background sync.WaitGroup
}

// Run watches until the context ends, which is no error.
func Run(ctx context.Context, r *repo.Repo, opts Options) error {
	w := newWatcher(r, opts)
	defer w.close()
	return w.run(ctx)
}

func newWatcher(r *repo.Repo, opts Options) *watcher {
	w := &watcher{repo: r, opts: opts, worktrees: map[string]*worktree{}, results: make(chan result, maxSaves)}
	w.poller = newPoller()
	w.refs = newSharedRefs(r.Loc.CommonDir)
	if r.User.Poll {
		return w
	}
	sets, err := dirwatch.Open[*worktree]()
	if err != nil && !errors.Is(err, errors.ErrUnsupported) {
		w.warn(fmt.Errorf("all worktrees are polled: %w", err))
	}
	w.sets = sets
	return w
}

func (w *watcher) close() {
	if w.sets != nil {
		w.sets.Close()
	}
}

func (w *watcher) warn(err error) {
	if w.opts.Warn != nil {
		w.opts.Warn(err)
	}
}

func (w *watcher) run(ctx context.Context) error {
	defer w.background.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var batches <-chan dirwatch.Batch
	if w.sets != nil {
		batches = w.sets.Batches
	}
	alarm := time.NewTimer(0)
	defer alarm.Stop()
	var nextTick time.Time
	for {
		select {
		case <-ctx.Done():
			return nil
		case batch := <-batches:
			w.notice(w.sets.Events(batch))
		case r := <-w.results:
			w.finishSave(ctx, r)
		case asked := <-w.questions:
			asked.Reply <- w.reports(asked.Question)
		case <-alarm.C:
		}
		ticks := !time.Now().Before(nextTick)
		if ticks {
			nextTick = time.Now().Add(tick)
			w.tick(ctx)
		}
		t, wake := w.next(nextTick)
		if ticks || t != nil {
			if !gitdir.Valid(w.repo.Loc.CommonDir) {
				return fmt.Errorf("watch %q: %w", w.repo.Loc.CommonDir, ErrGone)
			}
			if w.goesOn != nil && !w.goesOn() {
				return nil
			}
		}
		if ticks && w.ticked != nil {
			w.ticked(ctx)
		}
		if t != nil {
			w.beginSave(ctx, t)
		}
		alarm.Reset(time.Until(wake))
	}
}

func (w *watcher) notice(events []dirwatch.Event[*worktree]) {
	now := time.Now()
	for _, e := range events {
		if e.Op != dirwatch.Overflow {
			e.Owner.notice(e, now)
			continue
		}
		for _, t := range w.worktrees {
			t.lose()
		}
	}
}

func (w *watcher) tick(ctx context.Context) {
	gitDirs, _ := gitdir.Linked(w.repo.Loc.CommonDir) // without that directory there are none
	incomplete := w.linked != w.registered
	if len(gitDirs) != w.registered || incomplete || time.Since(w.surveyed) > resurvey {
		w.registered = len(gitDirs)
		w.survey()
	}
	for _, t := range w.worktrees {
		if t.saving {
			continue
		}
		if gitChanged := t.git.dirs.refresh(); gitChanged {
			t.noteGit()
		}
		if t.isSettled() && t.isWorthAnotherSave() {
			t.change()
		}
	}
	w.lookAtRefs(ctx)
	w.poll()
	if w.saves == 0 && !w.lastEnded.IsZero() && time.Since(w.lastEnded) > trim {
		debug.FreeOSMemory() // it may now be idle for hours
		w.lastEnded = time.Time{}
	}
}

// survey notices the worktrees that have come, gone or moved.
func (w *watcher) survey() {
	w.surveyed = time.Now()
	w.linked = 0
	present := map[string]gitdir.Checkout{}
	for _, found := range w.repo.Checkouts() {
		if found.GitDir != w.repo.Loc.CommonDir {
			w.linked++
		}
		if len(w.opts.GitDirs) == 0 || slices.Contains(w.opts.GitDirs, found.GitDir) {
			present[found.GitDir] = found
		}
	}
	for gitDir, t := range w.worktrees {
		if present[gitDir] != t.Checkout {
			w.forget(t)
		}
	}
	for gitDir, found := range present {
		if w.worktrees[gitDir] == nil {
			t := newWorktree(w.repo, found)
			t.polled = w.sets == nil
			w.worktrees[gitDir] = t
		}
	}
}

func (w *watcher) forget(t *worktree) {
	if w.sets != nil {
		_, _ = w.sets.Follow(t, nil) // giving up cannot fail
	}
	delete(w.worktrees, t.GitDir)
}

// sorted returns the worktrees in the order of their paths.
func (w *watcher) sorted() []*worktree {
	return slices.SortedFunc(maps.Values(w.worktrees), func(a, b *worktree) int { return strings.Compare(a.Top, b.Top) })
}
