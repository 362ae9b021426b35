package app

import (
	"context"
	"fmt"

	"github.com/sapwood/sapwood/internal/command/watch"
	"github.com/sapwood/sapwood/internal/sys/proc"
)

// startExpiry starts the job that has surplus spares dropped in the watcher's place, if one is wanted.
func (r *Repo) startExpiry() {
	if r.job == expireJob || !watch.ExpiryWanted(r.core) {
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

// runExpiry is that job's process.
func (r *Repo) runExpiry(ctx context.Context) error {
	return r.whileInstalled(ctx, func(ctx context.Context) error { return watch.Expire(ctx, r.core, r.tidyApart) })
}
