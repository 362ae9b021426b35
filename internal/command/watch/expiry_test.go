//go:build unix

package watch

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/sapwood/sapwood/internal/copy/draft"
	"github.com/sapwood/sapwood/internal/repo"
	"github.com/sapwood/sapwood/internal/test/gittest"
	"github.com/sapwood/sapwood/internal/test/repotest"
)

// withSpares returns a repository with recycled spares, none of which is overdue.
func withSpares(t *testing.T, names ...string) *repo.Repo {
	r := repotest.New(t)
	r.User.Autosave = true
	for _, name := range names {
		recordSpare(t, r, name, time.Now())
	}
	return r
}

func recordSpare(t *testing.T, r *repo.Repo, name string, recycled time.Time) {
	record := fmt.Sprintf(`{"format":"spare","version":1,"data":{"recycled":%q,"expires":"2999-01-01T00:00:00Z"}}`, recycled.Format(time.RFC3339))
	gittest.Check(t, os.MkdirAll(r.State("spares", name), 0o700))
	gittest.Write(t, r.State("spares", name), map[string]string{"spare.json": record})
}

// expire fails if Expire does not end by itself.
func expire(t *testing.T, r *repo.Repo, tidy func()) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	gittest.Check(t, Expire(ctx, r, func(context.Context) { tidy() }))
	gittest.Check(t, ctx.Err())
}

func TestExpireDropsASpareThatBecomesOverdueDuringATidy(t *testing.T) {
	r := withSpares(t, "second", "newest")
	gittest.Git(t, r.Loc.Main, "worktree", "add", "--quiet", filepath.Join(gittest.TempDir(t), "unwatched"))
	longAgo := time.Now().Add(-25 * time.Hour)
	recordSpare(t, r, "first", longAgo)
	tidies := 0
	expire(t, r, func() {
		for _, spare := range draft.OverdueSpares(r.Loc.CommonDir) {
			gittest.Check(t, os.RemoveAll(spare))
		}
		if tidies == 0 {
			recordSpare(t, r, "second", longAgo)
		}
		tidies++
	})
	repotest.Same(t, "the tidies", tidies, 2)
	repotest.Same(t, "a surplus", draft.HasSurplus(r.Loc.CommonDir), false)
}

func TestExpireGivesUpOnASpareThatStays(t *testing.T) {
	r := withSpares(t, "newest")
	recordSpare(t, r, "stuck", time.Now().Add(-25*time.Hour))
	tidies := 0
	expire(t, r, func() { tidies++ })
	repotest.Same(t, "the tidies", tidies, 1)
}

func TestExpireEndsByTheSetting(t *testing.T) {
	r := withSpares(t, "a", "b")
	t.Setenv("SAPWOOD_AUTOSAVE", "false")
	expire(t, r, func() {})
}
