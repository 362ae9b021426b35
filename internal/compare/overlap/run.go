package overlap

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/sapwood/sapwood/internal/repo"
	"github.com/sapwood/sapwood/worktree/api"
)

// Run compares every two of a repository's worktrees, and each with its base and the default branch.
func Run(ctx context.Context, r *repo.Repo, opts api.OverlapOptions) (*api.Overlap, error) {
	all, err := r.Glance(ctx)
	if err != nil {
		return nil, err
	}
	chosen, err := r.Select(all, opts.Names)
	if err != nil {
		return nil, err
	}
	var only []string
	for _, w := range chosen {
		only = append(only, w.Path)
	}
	found, err := compare(ctx, r, all, only, opts.Breaks)
	if err != nil {
		return nil, err
	}
	result := &api.Overlap{ConflictsKnown: found.ConflictsKnown}
	for _, side := range found.Sides {
		if side.Default {
			result.DefaultBranch = side.Name
		}
		if side.Top != "" && !side.Gone {
			result.Worktrees = append(result.Worktrees, side.result())
		}
	}
	for _, p := range found.Pairs {
		pair := p.result()
		if opts.Uses != nil {
			a, b := p.brings()
			relate(&pair, a, b, opts.Uses)
		}
		result.Pairs = append(result.Pairs, pair)
	}
	return result, nil
}

// Collisions says where giving a file of the current worktree this content would touch lines that
// another worktree has changed. In each pair, A is the current worktree, and only the hunks are
// filled in.
func Collisions(ctx context.Context, r *repo.Repo, path, content string) ([]api.Pair, error) {
	if !filepath.IsLocal(path) {
		return nil, fmt.Errorf("%q is not a path within a worktree", path)
	}
	all, err := r.Glance(ctx)
	if err != nil {
		return nil, err
	}
	w, err := r.FindAmong(all, "")
	if err != nil {
		return nil, err
	}
	found, err := foresee(ctx, r, all, w.Path, filepath.ToSlash(path), content)
	if err != nil {
		return nil, err
	}
	var pairs []api.Pair
	for _, p := range found {
		pairs = append(pairs, p.hunksSeenFrom(w.Path))
	}
	return pairs, nil
}

// hunksSeenFrom returns the pair's names and hunks, with the worktree at top as A.
func (p *Pair) hunksSeenFrom(top string) api.Pair {
	if p.sideA.Top == top {
		return api.Pair{A: p.sideA.Name, B: p.sideB.Name, Hunks: p.Hunks}
	}
	swapped := api.Pair{A: p.sideB.Name, B: p.sideA.Name}
	for _, h := range p.Hunks {
		swapped.Hunks = append(swapped.Hunks, api.Hunk{Path: h.Path, A: h.B, B: h.A})
	}
	return swapped
}

func (p *Pair) result() api.Pair {
	pair := p.Pair
	pair.A = p.sideA.Name
	pair.B = p.sideB.Name
	// Concat makes an emptied list nil, as it is when it comes from the memory of an earlier comparison.
	pair.Shared = slices.Concat(p.Shared)
	pair.Conflicts = slices.Concat(p.Conflicts)
	pair.Hunks = slices.Concat(p.Hunks)
	pair.Breaks = slices.Concat(p.Breaks)
	if p.Err != nil {
		pair.Error = p.Err.Error()
	}
	return pair
}

func (s *Side) result() api.Work {
	work := api.Work{Name: s.Name, Path: s.Top, Base: s.Start, Files: s.Files, Rebasing: s.Rebasing}
	if s.Err != nil {
		work.Error = s.Err.Error()
	}
	return work
}

// relate fills in the indirect overlap of the files that A and B changed.
func relate(p *api.Pair, a, b map[string]bool, uses func(string) []string) {
	link := func(worktree string, own, other map[string]bool) {
		for _, file := range slices.Sorted(maps.Keys(own)) {
			for _, used := range slices.Compact(slices.Sorted(slices.Values(uses(file)))) {
				if other[used] && !own[used] {
					p.Uses = append(p.Uses, api.Use{Worktree: worktree, File: file, Used: used})
					p.Related = append(p.Related, file, used)
				}
			}
		}
	}
	link(p.A, a, b)
	link(p.B, b, a)
	slices.Sort(p.Related)
	p.Related = slices.Compact(p.Related)
}
