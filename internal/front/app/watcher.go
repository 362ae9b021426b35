package app

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/sapwood/sapwood/internal/command/watch"
	"github.com/sapwood/sapwood/internal/sys/proc"
)

// SaveLater has a process of its own save every worktree that has unsaved changes, for a hook of
// Claude Code that cannot wait. The checkpoints are labelled as at the end of a turn.
func (r *Repo) SaveLater() { r.start(saveJob, r.Location().Worktree) }

// StartWatcher starts the watcher that the setting "autosave" calls for, unless it is running, and
// waits until it has published its status. A watcher begins by saving each worktree, so it misses
// no change from then on.
// Close starts it too, so only a command that runs for long has to call this.
func (r *Repo) StartWatcher() {
	if r.isJob() || !watch.Wanted(r.core) {
		return
	}
	program := proc.ThisProgram()
	if program.Path == "" { // a server has outlived its executable
		return
	}
	ended, err := proc.StartLasting(program.Path, r.Location().CommonDir, watchJob)
	if err != nil {
		r.warn(fmt.Errorf("start the watcher: %w", err))
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second) // a command goes ahead without it
	defer cancel()
	for watch.Wanted(r.core) {
		select {
		case <-ended:
			return
		case <-ctx.Done():
			return
		case <-time.After(2 * time.Millisecond):
		}
	}
	watch.Published(ctx, r.core)
}

// runWatcher is the watcher's process.
func (r *Repo) runWatcher(ctx context.Context) error {
	runtime.GOMAXPROCS(1) // the other cores are for the user's builds
	debug.SetGCPercent(50)
	return r.whileInstalled(ctx, func(ctx context.Context) error { return watch.Auto(ctx, r.core, r.tidyApart) })
}

// whileInstalled does the work of this process's lasting job. After an upgrade it starts the new
// program in its place, and it ends if sapwood has been uninstalled.
func (r *Repo) whileInstalled(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	upgrades := make(chan proc.Program, 1)
	go func() {
		upgrades <- awaitUpgrade(ctx, proc.ThisProgram())
		cancel()
	}()
	err := work(ctx)
	cancel()
	successor := <-upgrades
	if err != nil {
		return err
	}
	if successor.Path == "" {
		return nil
	}
	_, err = proc.StartLasting(successor.Path, r.Location().CommonDir, r.job)
	return err
}

// tidyApart waits for a tidy in a process of its own. Packing may take minutes and much memory, so
// it gets a low priority, which the watcher's saves must not have.
func (r *Repo) tidyApart(ctx context.Context) {
	ended, err := proc.Detach(r.Location().CommonDir, false, BackgroundCommand, tidyJob)
	if err != nil { // a later save asks again
		return
	}
	select {
	case <-ended:
	case <-ctx.Done():
	}
}

// awaitUpgrade returns the program that has replaced the running one. That is the zero Program if
// there is none, or if the context ends first.
func awaitUpgrade(ctx context.Context, running proc.Program) proc.Program {
	last := running
	for {
		select {
		case <-ctx.Done():
			return proc.Program{}
		case <-time.After(2 * time.Second):
		}
		now := running.Installed()
		if now != running && now == last { // else it may be half written
			return now
		}
		last = now
	}
}
