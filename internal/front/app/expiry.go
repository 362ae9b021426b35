package app

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sapwood/sapwood/internal/command/watch"
	"github.com/sapwood/sapwood/internal/copy/draft"
	"github.com/sapwood/sapwood/internal/sys/access"
	"github.com/sapwood/sapwood/internal/sys/lock"
	"github.com/sapwood/sapwood/internal/sys/proc"
)

// The watcher has overdue spares dropped, but it ends with the last linked worktree, which is when
// there are the most spares. The job "expire" then waits in its place, until just one spare is left.

// expiryCheck is the time between two looks of that job. It ends as promptly as the watcher does.
const expiryCheck = 2 * time.Second

func (r *Repo) expiryLock() string { return access.Personal(r.core.State("expiry.lock")) }

// needsExpiry reports whether spares will become overdue with no watcher to notice. A user who has
// turned the watcher off gets no other lasting process either.
func (r *Repo) needsExpiry() bool {
	return r.core.User.Autosave && draft.HasSurplus(r.Location().CommonDir) && !watch.HasLinked(r.core)
}

// startExpiry starts the job if it is needed, and not running.
func (r *Repo) startExpiry() {
	if r.job == expireJob || !r.needsExpiry() || lock.Held(r.expiryLock()) {
		return
	}
	program := proc.ThisProgram()
	if program.Path == "" { // this process has outlived its executable
		return
	}
	if _, err := proc.StartLasting(program.Path, r.Location().CommonDir, expireJob); err != nil {
		r.warn(fmt.Errorf("start the background %s: %w", expireJob, err))
	}
}

// runExpiry is the job's process.
func (r *Repo) runExpiry(ctx context.Context) error {
	held, err := lock.Try(r.expiryLock())
	if errors.Is(err, lock.ErrHeld) {
		return nil
	}
	if err != nil {
		return err
	}
	defer held.Release()
	commonDir := r.Location().CommonDir
	for r.needsExpiry() {
		if draft.Overdue(commonDir) {
			r.tidyApart(ctx)
			if draft.Overdue(commonDir) { // the next command tries again
				return nil
			}
			continue
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(expiryCheck):
		}
	}
	return nil
}
