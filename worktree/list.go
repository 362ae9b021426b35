package worktree

import (
	"context"
	"slices"

	"github.com/sapwood/sapwood/internal/branch/stack"
	"github.com/sapwood/sapwood/internal/command/status"
	"github.com/sapwood/sapwood/internal/git"
	"github.com/sapwood/sapwood/internal/repo"
)

// Worktree is one working tree of a repository, or the bare repository itself.
//
// It has a MarshalJSON method, which a struct that embeds it inherits, so that the
// struct's other fields are left out of its JSON. Give it a named field instead.
type Worktree struct {
	Path        string   `json:"path"`   // of its top; absolute
	Name        string   `json:"name"`   // its branch, else its directory's name
	Branch      string   `json:"branch"` // empty, and null in JSON, if it is detached or bare
	Commit      string   `json:"commit"` // empty, and null in JSON, if it is unborn or bare
	Current     bool     `json:"current"`
	Main        bool     `json:"main"` // the main checkout, or its stand-in
	Bare        bool     `json:"bare"`
	Detached    bool     `json:"detached"`
	Locked      bool     `json:"locked"`
	LockReason  string   `json:"lock_reason"`
	Prunable    bool     `json:"prunable"` // git cannot find it
	PruneReason string   `json:"prune_reason"`
	Unfinished  bool     `json:"unfinished"`       // its creation is under way, or was cut short
	Parent      string   `json:"parent"`           // the branch that it is stacked on; empty, and null in JSON, if none
	Note        string   `json:"note"`             // its branch's description
	Status      *Status  `json:"status,omitzero"`  // nil unless asked for
	Request     *Request `json:"request,omitzero"` // nil unless [Repo.AddRequests] has found one
}

// ListOptions adjusts [Repo.List].
type ListOptions struct {
	// Names keeps only these worktrees, in the order of the list. A name may be a pattern, such as
	// "fix-*". If one matches nothing, the error is [ErrNotFound].
	Names    []string
	Status   bool // fill in each worktree's Status
	Activity bool // and its Activity too
}

// List returns the repository's worktrees, the original one first.
func (r *Repo) List(ctx context.Context, opts ListOptions) ([]Worktree, error) {
	found, err := r.r.Glance(ctx)
	if err != nil {
		return nil, err
	}
	chosen, err := r.r.Select(found, opts.Names)
	if err != nil {
		return nil, err
	}
	// All are read, since any other worktree can give one the need "break".
	all, err := r.withStatus(ctx, found, opts)
	if len(opts.Names) == 0 {
		return all, err
	}
	isLeftOut := func(w Worktree) bool {
		return !slices.ContainsFunc(chosen, func(each repo.Worktree) bool { return each.Path == w.Path })
	}
	return slices.DeleteFunc(all, isLeftOut), err
}

// withStatus describes worktrees, with as much of their status as opts ask for.
func (r *Repo) withStatus(ctx context.Context, found []repo.Worktree, opts ListOptions) ([]Worktree, error) {
	all, err := r.described(ctx, found...)
	if err != nil {
		return all, err
	}
	if !opts.Status && !opts.Activity {
		return all, nil
	}
	var statuses []status.Status
	var activities []status.Activity
	if opts.Activity {
		statuses, activities, err = status.ReadWithActivity(ctx, r.r, found)
	} else {
		statuses, err = status.Read(ctx, r.r, found)
	}
	for i := range all {
		all[i].Status = &statuses[i]
		if activities != nil {
			all[i].Status.Activity = &activities[i]
		}
	}
	return all, err
}

// weighRequests adds to the worktrees' statuses what their requests tell. It changes s.
func (r *Repo) weighRequests(ctx context.Context, s *stack.Stack, all []Worktree) error {
	var requested []status.Requested
	for _, w := range all {
		if w.Request != nil && w.Status != nil {
			requested = append(requested, status.Requested{Branch: r.heldBranch(w), Commit: w.Commit, Status: w.Status, Request: *w.Request})
		}
	}
	return status.WeighRequests(ctx, r.r, s, requested)
}

// heldBranch returns a worktree's branch, or the one that its rebase or bisection returns to.
func (r *Repo) heldBranch(w Worktree) string {
	return r.r.HeldBranch(repo.Worktree{Worktree: git.Worktree{Path: w.Path, Branch: w.Branch, Detached: w.Detached}, Main: w.Main})
}

// Find returns the worktree that has name as its branch, even in the middle of a
// rebase, else as its directory's name, else as its path. An empty name or "." is
// the current worktree. If there is none, the error is [ErrNotFound].
func (r *Repo) Find(ctx context.Context, name string) (Worktree, error) {
	w, err := r.r.Find(ctx, name)
	if err != nil {
		return Worktree{}, err
	}
	all, err := r.described(ctx, w)
	return all[0], err
}

// described returns worktrees with their parents and notes.
func (r *Repo) described(ctx context.Context, found ...repo.Worktree) ([]Worktree, error) {
	links, err := stack.ReadLinks(ctx, r.r)
	return convert(found, func(w repo.Worktree) Worktree {
		described := worktreeOf(w)
		branch := r.r.HeldBranch(w)
		described.Parent = links.Parent(branch)
		described.Note = links.Note(branch)
		return described
	}), err
}

func worktreeOf(w repo.Worktree) Worktree {
	return Worktree{
		Path: w.Path, Name: w.Name, Branch: w.Branch, Commit: w.Commit, Current: w.Current, Main: w.Main, Bare: w.Bare, Detached: w.Detached,
		Locked: w.Locked, LockReason: w.LockReason, Prunable: w.Prunable, PruneReason: w.PruneReason, Unfinished: w.Unfinished,
	}
}
