package watch

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sapwood/sapwood/internal/copy/draft"
	"github.com/sapwood/sapwood/internal/repo"
	"github.com/sapwood/sapwood/internal/sys/access"
	"github.com/sapwood/sapwood/internal/sys/lock"
)

// The watcher has overdue spares dropped, but it ends with the last linked worktree, which is when
// there are the most spares. Expire then waits in its place.

// expiryCheck is the time between two looks of Expire, which ends as promptly as the watcher does.
const expiryCheck = 2 * time.Second

func expiryLockOf(r *repo.Repo) string { return access.Personal(r.State("expiry.lock")) }

// ExpiryWanted reports whether spares will become overdue with no watcher to notice, and no [Expire]
// is running. A user who has turned the watcher off gets no other lasting process either.
func ExpiryWanted(r *repo.Repo) bool {
	return r.User.Autosave && draft.HasSurplus(r.Loc.CommonDir) && !hasLinked(r) && !lock.Held(expiryLockOf(r))
}

// Expire calls tidy whenever recycled spares are overdue. It ends at once if another Expire is running.
// Otherwise it ends when just one spare is left, when a watcher has taken over, when the setting
// "autosave" is turned off, or when tidy fails to drop a spare.
func Expire(ctx context.Context, r *repo.Repo, tidy func(context.Context)) error {
	held, err := lock.Try(expiryLockOf(r))
	if errors.Is(err, lock.ErrHeld) {
		return nil
	}
	if err != nil {
		return err
	}
	defer held.Release()
	var tried []string
	for r.User.Autosave && draft.HasSurplus(r.Loc.CommonDir) && !isWatched(r) {
		// Spares become overdue one after another, and so perhaps while a tidy is deleting the first.
		overdue := draft.OverdueSpares(r.Loc.CommonDir)
		cannotDrop := slices.ContainsFunc(overdue, func(spare string) bool { return slices.Contains(tried, spare) })
		if cannotDrop { // the next command tries again
			return nil
		}
		if len(overdue) > 0 {
			tidy(ctx)
			tried = overdue
			continue
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(expiryCheck):
		}
		r = withPresentSettings(r)
	}
	return nil
}

// isWatched reports whether a watcher is running, and has a reason to go on. A worktree that git has
// made starts no watcher.
func isWatched(r *repo.Repo) bool { return hasLinked(r) && lock.Held(lockOf(r)) }
