package overlap

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sapwood/sapwood/internal/git"
	"github.com/sapwood/sapwood/internal/git/gitdir"
	"github.com/sapwood/sapwood/internal/repo/watched"
)

// recalledView is a view that asks git again only about the files of a worktree that have changed.
type recalledView struct {
	git.View
	memo   watched.Memo
	state  watched.State
	known  viewAnswers
	learnt bool
}

// viewAnswers is what git has said of a worktree.
type viewAnswers struct {
	HasPending bool
	Pending    git.Pending
	Count      uint64          // of the state that Pending is about
	Converts   map[string]bool // by a digest of the paths
}

// maxConverts bounds the answers that are kept while the set of uncommitted files keeps changing.
const maxConverts = 32

func (c *Comparison) recall(ctx context.Context, w gitdir.Checkout) *recalledView {
	v := &recalledView{View: c.box.View(w.Top, w.GitDir), known: viewAnswers{Converts: map[string]bool{}}}
	v.state = c.watcher.State(ctx, w)
	v.memo = watched.Memo{GitDir: w.GitDir, Name: "pending", Key: v.state.Rules}
	v.memo.Load(&v.known)
	return v
}

// pending returns the uncommitted work that counts for a reading.
func (v *recalledView) pending(ctx context.Context, how reading) (git.Pending, error) {
	switch {
	case len(how.pathspecs) > 0:
		return v.Pending(ctx, how.pathspecs...)
	case how.file != "" && v.memo.Key == "": // all of it is worth reading only if it can be kept
		return v.Pending(ctx, ":(literal)"+how.file)
	}
	if !v.known.HasPending || v.known.Count != v.state.Count {
		all, err := v.catchUp(ctx)
		if err != nil {
			return all, err
		}
		v.known.HasPending = true
		v.known.Pending = all
		v.known.Count = v.state.Count
		v.learnt = true
	}
	pending := v.known.Pending
	pending.Files = slices.DeleteFunc(slices.Clone(pending.Files), func(f git.PendingFile) bool {
		return how.file != "" && !strings.HasPrefix(f.Path+"/", how.file+"/")
	})
	return pending, nil
}

// catchUp returns all uncommitted work. If the watcher names the files that have changed since the
// known answer, git looks only at those.
func (v *recalledView) catchUp(ctx context.Context) (git.Pending, error) {
	changed, areKnown := v.state.ChangedSince(v.known.Count)
	if !v.known.HasPending || !areKnown {
		return v.Pending(ctx)
	}
	return v.PendingAgain(ctx, v.known.Pending, changed)
}

// Converts is [git.View.Converts].
func (v *recalledView) Converts(ctx context.Context, paths []string) (bool, error) {
	key := digest(fmt.Appendf(nil, "%q", paths))
	if converts, isKnown := v.known.Converts[key]; isKnown {
		return converts, nil
	}
	converts, err := v.View.Converts(ctx, paths)
	if err != nil {
		return converts, err
	}
	if len(v.known.Converts) >= maxConverts {
		clear(v.known.Converts)
	}
	v.known.Converts[key] = converts
	v.learnt = true
	return converts, nil
}

func (v *recalledView) remember() {
	if v.learnt {
		v.memo.Store(v.known)
	}
}
