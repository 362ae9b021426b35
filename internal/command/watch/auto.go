package watch

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/sapwood/sapwood/internal/command/notify"
	"github.com/sapwood/sapwood/internal/git/gitdir"
	"github.com/sapwood/sapwood/internal/repo"
	"github.com/sapwood/sapwood/internal/repo/config"
	"github.com/sapwood/sapwood/internal/repo/scratch"
	"github.com/sapwood/sapwood/internal/repo/watched"
	"github.com/sapwood/sapwood/internal/sys/lock"
	"github.com/sapwood/sapwood/internal/sys/proc"
)

// Wanted reports whether the setting "autosave" calls for a watcher, and none is running or only
// one that this program should take over from.
func Wanted(r *repo.Repo) bool {
	if !r.User.Autosave {
		return false
	}
	if status, running := Running(r); running {
		return status.isOutdated()
	}
	return hasLinked(r)
}

func hasLinked(r *repo.Repo) bool {
	return slices.ContainsFunc(r.Checkouts(), func(w gitdir.Checkout) bool { return w.GitDir != r.Loc.CommonDir })
}

// Auto is Run as the repository's one watcher in the background. It ends at once if another watcher
// is running. Otherwise it ends when the last linked worktree or the repository goes, when the
// setting is turned off, or when a later build takes over. tidy is [Options.Tidy], and is also
// to drop the recycled spares that are overdue.
func Auto(ctx context.Context, r *repo.Repo, tidy func(context.Context)) error {
	for gitdir.Valid(r.Loc.CommonDir) && r.User.Autosave && hasLinked(r) {
		held, err := takeLock(ctx, r)
		if errors.Is(err, lock.ErrHeld) {
			return nil
		}
		if err != nil {
			return err
		}
		a := newAuto(r, held, Options{Tidy: tidy})
		_ = stopFormerWatcher(r) // two watchers only waste time
		err = a.run(ctx)
		a.close()
		displaced := !isInPlace(held)
		held.Release()
		a.notifier.Close() // after the release, so that a slow hook keeps no other watcher out
		removeRemains(r)
		if errors.Is(err, ErrGone) {
			return nil
		}
		if err != nil {
			return err
		}
		if displaced || ctx.Err() != nil {
			return nil //nolint:nilerr // being told to end is no error
		}
		// A command that has just made a worktree, or found the setting on again, may have seen
		// the lock still held. So the loop looks once more.
		r = withPresentSettings(a.repo)
	}
	return nil
}

// auto is a watcher that holds the repository's lock for one.
type auto struct {
	*watcher
	held     *lock.Lock
	notifier *notify.Notifier
	listener *watched.Listener // nil if it takes no questions
	status   Status
	note     []byte // status, as last written

	sparesChecked time.Time
}

func newAuto(r *repo.Repo, held *lock.Lock, opts Options) *auto {
	a := &auto{held: held, notifier: notify.New()}
	a.status.Process, _ = proc.Identify(os.Getpid())
	a.status.Program = proc.ThisProgram()
	a.watcher = newWatcher(r, opts)
	a.goesOn = a.isWanted
	a.ticked = func(ctx context.Context) {
		a.notifier.Tick(ctx, a.repo)
		a.tidyIfSparesAreOverdue(ctx)
	}
	a.examined = a.notifier.FilesChanged
	a.listen()
	a.survey()
	a.publish()
	return a
}

// listen takes questions, if events can answer them.
func (a *auto) listen() {
	if a.sets == nil {
		return
	}
	listener, err := watched.Listen()
	if err != nil { // commands then look for themselves
		return
	}
	a.listener = listener
	a.questions = listener.Questions
	a.status.Address = listener.Address
	a.sets.Closes = true
}

func (a *auto) close() {
	if a.listener != nil {
		a.listener.Close()
	}
	a.watcher.close()
}

func (a *auto) isWanted() bool {
	a.repo = withPresentSettings(a.repo)
	a.publish()
	return a.linked > 0 && a.repo.User.Autosave && isInPlace(a.held)
}

// withPresentSettings rereads the user's settings. While they have a mistake, the last good ones hold.
func withPresentSettings(r *repo.Repo) *repo.Repo {
	user, err := config.LoadUser(r.Loc.Main, r.Loc.CommonDir, r.Home())
	if err != nil {
		return r
	}
	changed := *r // a save may be reading the original
	changed.User = user
	return &changed
}

// publish writes the status into the lock's note, if it has changed.
func (a *auto) publish() {
	status := a.status
	status.NotifyFailure = a.notifier.Failure()
	for _, t := range a.sorted() {
		status.Worktrees++
		if t.polled {
			status.Polled++
		}
		if t.problem != "" {
			status.Failures = append(status.Failures, t.problem)
		}
	}
	note, _ := json.Marshal(status) // it is plain data
	// While saves fail, the disk may be full, and the last note may not have been written.
	if !bytes.Equal(note, a.note) || len(status.Failures) > 0 {
		a.held.SetNote(note)
		a.note = note
	}
}

// removeRemains deletes the directories that a save has made again in a repository that was just deleted.
func removeRemains(r *repo.Repo) {
	if !slices.Equal(scratch.Entries(r.Loc.CommonDir), []string{r.State()}) {
		return
	}
	_ = os.RemoveAll(gitdir.History(r.Loc.CommonDir))
	for _, dir := range []string{r.State("stage"), r.State(), r.Loc.CommonDir} {
		_ = os.Remove(dir) // only if it is empty
	}
}
