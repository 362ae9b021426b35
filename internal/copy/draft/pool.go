package draft

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/sapwood/sapwood/internal/git/gitdir"
	"github.com/sapwood/sapwood/internal/history/trash"
	"github.com/sapwood/sapwood/internal/repo"
	"github.com/sapwood/sapwood/internal/repo/scratch"
)

// lately is how long a removal bears on the size of the pool, and how long any recycled spare
// but the newest waits to be taken.
const lately = 24 * time.Hour

// Pool turns removed worktrees into spares. Spares and worktrees together stay within the most
// worktrees that the repository has had lately, though there is always room for one spare.
type Pool struct {
	repo    *repo.Repo
	open    bool             // it takes remains
	renewed bool             // it has made a spare, or brought one up to date
	toCopy  []*trash.Remains // that have no directories to start from
}

// Recycle drops the recycled spares that are no longer wanted, and calls compact, which adds the
// remains of worktrees to the pool. Whatever the pool does not keep is left for a sweep.
//
// compact runs under the claim on the spares, so that whoever drops them waits for the new ones.
func Recycle(ctx context.Context, r *repo.Repo, compact func(context.Context, *Pool)) error {
	claimed := false
	err := withSpares(ctx, r, func(ctx context.Context) error {
		claimed = true
		pool := &Pool{repo: r, open: r.User.Recycle && r.User.DependencyDays > 0}
		err := dropRecycled(r, !pool.open)
		compact(ctx, pool)
		for _, remains := range pool.toCopy {
			pool.admit(ctx, remains)
		}
		return err
	})
	if !claimed { // a disk that is too full for the claim must still be freed
		compact(ctx, &Pool{repo: r})
		return nil
	}
	return err
}

// Add makes a spare of the remains of a worktree, if there is room for one. remains may be nil.
func (p *Pool) Add(ctx context.Context, remains *trash.Remains) {
	switch {
	case remains == nil:
	case !p.open, remains.Area.Dir != scratch.Locate(p.repo.Loc.CommonDir, p.repo.PathFor("spare")).Dir:
		remains.Abandon()
	case len(remains.Dirs) == 0: // a new copy is slow, so it gets what room the other remains leave
		p.toCopy = append(p.toCopy, remains)
	default:
		p.admit(ctx, remains)
	}
}

func (p *Pool) admit(ctx context.Context, remains *trash.Remains) {
	area := remains.Area
	if !area.NearlyFull(0) {
		_ = p.recycle(ctx, remains) // nothing depends on it: the next worktree is made from nothing
	}
	remains.Abandon()
	if area.NearlyFull(0) {
		_ = area.Sweep() // that may leave room for the next remains; the caller's sweep reports errors
	}
}

// capacity returns how many spares there may be now.
func (p *Pool) capacity() int {
	commonDir := p.repo.Loc.CommonDir
	most := 0
	for _, e := range trash.List(commonDir) {
		if time.Since(e.Removed) < lately {
			most = max(most, e.Worktrees)
		}
	}
	linked, err := gitdir.Linked(commonDir)
	if err != nil {
		return 1
	}
	return max(most-len(linked), 1)
}

// DropRecycled leaves the recycled spares for a sweep, after waiting for any that are being made.
func DropRecycled(ctx context.Context, r *repo.Repo) error {
	return withSpares(ctx, r, func(context.Context) error { return dropRecycled(r, true) })
}

// Overdue reports whether a repository has a recycled spare that [Recycle] would drop, because
// it has waited too long or the disk is nearly full.
func Overdue(commonDir string) bool { return len(OverdueSpares(commonDir)) > 0 }

// OverdueSpares returns the directories of those spares. On a nearly full disk it names all that
// [Recycle] may have to drop.
func OverdueSpares(commonDir string) (dirs []string) {
	areas, _ := scratch.All(commonDir)
	for _, area := range areas {
		current, overdue := recycledIn(area)
		if len(current) > 0 && area.NearlyFull(0) {
			overdue = append(overdue, current...)
		}
		for _, s := range overdue {
			dirs = append(dirs, s.dir)
		}
	}
	return dirs
}

// HasSurplus reports whether a repository has recycled spares that last only for a day.
func HasSurplus(commonDir string) bool {
	areas, _ := scratch.All(commonDir)
	return slices.ContainsFunc(areas, func(area scratch.Area) bool {
		current, old := recycledIn(area)
		return len(current)+len(old) > 1
	})
}

// recycledIn returns an area's recycled spares, from the newest: those that may stay, and those that
// have waited too long. It passes over whatever a later release has stored.
func recycledIn(area scratch.Area) (current, old []spareRecord) {
	spares, _ := sparesIn(area)
	for _, s := range spares {
		surplus := len(current) > 0 && time.Since(s.Recycled) > lately
		switch {
		case !s.recycled():
		case surplus, time.Now().After(s.Expires):
			old = append(old, s)
		default:
			current = append(current, s)
		}
	}
	return current, old
}

// dropRecycled drops the recycled spares that are overdue, or all.
func dropRecycled(r *repo.Repo, all bool) error {
	areas, _ := scratch.All(r.Loc.CommonDir)
	for _, area := range areas {
		kept, unwanted := recycledIn(area)
		if all {
			unwanted = append(unwanted, kept...)
			kept = nil
		}
		for _, s := range unwanted {
			if err := drop(area, s.dir); err != nil {
				return err
			}
		}
		if err := makeRoom(area, kept); err != nil {
			return err
		}
	}
	return nil
}

// makeRoom deletes spares, from the last, for as long as the disk is nearly full.
func makeRoom(area scratch.Area, spares []spareRecord) error {
	for _, s := range slices.Backward(spares) {
		if area.NearlyFull(0) {
			_ = area.Sweep() // what was dropped before may be enough; the caller's sweep reports errors
		}
		if !area.NearlyFull(0) {
			return nil
		}
		if err := drop(area, s.dir); err != nil {
			return err
		}
	}
	return nil
}

// drop leaves a spare for a sweep, unless another process has just taken it.
func drop(area scratch.Area, dir string) error {
	temp, err := area.Adopt(dir)
	if err == nil {
		temp.Abandon()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
