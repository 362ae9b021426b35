package app

import (
	"context"
	"fmt"

	"github.com/sapwood/sapwood/internal/copy/draft"
	"github.com/sapwood/sapwood/internal/sys/proc"
	"github.com/sapwood/sapwood/worktree"
)

// BackgroundCommand is the hidden command that calls [Repo.RunJob] with its one argument.
const BackgroundCommand = proc.BackgroundCommand

// The work that a command leaves to a process of its own, so that it can return.
const (
	tidyJob   = "tidy"
	refillJob = "refill"
	saveJob   = "save"
	expireJob = proc.ExpireJob
	watchJob  = proc.WatchJob
)

// start starts a job. Nothing depends on its success: the next one does the same work. Only
// a save is urgent, since on a busy machine it would come after the damage.
func (r *Repo) start(job, dir string) {
	if _, err := proc.Detach(dir, job == saveJob, BackgroundCommand, job); err != nil {
		r.warn(fmt.Errorf("start the background %s: %w", job, err))
	}
}

// isJob reports whether this is a process in the background.
func (r *Repo) isJob() bool { return r.job != "" }

// RunJob does a job in this process.
func (r *Repo) RunJob(ctx context.Context, job string) error {
	r.job = job
	switch job {
	case tidyJob:
		return r.Tidy(ctx)
	case saveJob:
		_, err := r.Save(ctx, "", worktree.SaveOptions{Command: "agent", Finished: true, Others: true})
		return err
	case expireJob:
		return r.runExpiry(ctx)
	case watchJob:
		return r.runWatcher(ctx)
	}
	return draft.Warm(ctx, r.core, true, nil)
}
