package app

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/sapwood/sapwood/gitroot"
	"github.com/sapwood/sapwood/internal/pathid"
	"github.com/sapwood/sapwood/worktree"
)

// Diff is a patch with its description, as JSON has it.
type Diff struct {
	worktree.Patch
	Text string `json:"patch"` // empty if only the counts were asked for
}

// ReadDiff is the library's WritePatch for a result in JSON.
func (r *Repo) ReadDiff(ctx context.Context, name string, opts worktree.PatchOptions) (*Diff, error) {
	var text strings.Builder
	opts.Count = true
	patch, err := r.WritePatch(ctx, &text, name, opts)
	if err != nil {
		return nil, err
	}
	if opts.Stat {
		text.Reset()
		patch.Truncated = false
	}
	return &Diff{*patch, text.String()}, nil
}

// Pathspecs makes paths from a location start at the top of its worktree. An error is the caller's
// mistake.
func Pathspecs(loc gitroot.Location, paths []string) (specs []string, err error) {
	for _, given := range paths {
		spec := filepath.Join(filepath.FromSlash(loc.Prefix), given)
		switch rel, inside := pathid.Within(loc.Worktree, pathid.From(loc.Dir, given)); {
		case given == "":
			return nil, errors.New("a path is empty")
		case strings.HasPrefix(given, ":"): // git's own magic
			specs = append(specs, given)
			continue
		case filepath.IsAbs(given) && inside:
			spec = filepath.Clean(rel)
		case filepath.IsAbs(given) || !filepath.IsLocal(spec):
			return nil, fmt.Errorf("%q is not a path within the worktree", given)
		}
		specs = append(specs, filepath.ToSlash(spec))
	}
	return specs, nil
}
