// Package merge lands worktrees' commits in other branches: one worktree as one
// operation, and several as a plan of such operations.
package merge

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/sapwood/sapwood/internal/branch/checkout"
	"github.com/sapwood/sapwood/internal/branch/commit"
	"github.com/sapwood/sapwood/internal/branch/merged"
	"github.com/sapwood/sapwood/internal/branch/replay"
	"github.com/sapwood/sapwood/internal/branch/stack"
	"github.com/sapwood/sapwood/internal/command/remove"
	"github.com/sapwood/sapwood/internal/command/update"
	"github.com/sapwood/sapwood/internal/compare/breaks"
	"github.com/sapwood/sapwood/internal/git"
	"github.com/sapwood/sapwood/internal/git/gitdir"
	"github.com/sapwood/sapwood/internal/history/trash"
	"github.com/sapwood/sapwood/internal/hook"
	"github.com/sapwood/sapwood/internal/outcome/refusal"
	"github.com/sapwood/sapwood/internal/repo"
	"github.com/sapwood/sapwood/internal/repo/config"
	"github.com/sapwood/sapwood/internal/repo/op"
	"github.com/sapwood/sapwood/internal/sys/pathid"
	"github.com/sapwood/sapwood/internal/sys/statefile"
	"github.com/sapwood/sapwood/worktree/api"
)

// Options adjusts a merge.
type Options = api.MergeOptions

// Result is a merge's report, with what the search for breaks needs to know.
type Result struct {
	Step

	fork string // the newest commit that the replayed ones stood on
}

// merger is one call of Merge.
type merger struct {
	*repo.Repo
	opts  Options
	byAll bool // "--all" chose the worktree
	setting
	op    *op.Op
	hooks hook.Runner
	subject
	at       string // the commit that w is at now
	moves    []*checkout.Move
	holder   string          // top of the worktree whose files the landing changed; may be empty
	approved map[string]bool // the carried commits to which the user has agreed
	result   Result
	children []update.Result

	landed      *checkout.Move // of the target; nil until then
	uninstalled []string       // the lock files that have changed in w since its last install

	approvedBreaks []api.Break // to which the user has agreed
}

// Merge replays a worktree's commits on its base, runs the pre-merge hooks on the result,
// advances the base, moves the worktree's children onto that and removes the worktree. If
// only the removal fails, it returns both its result and an error.
func Merge(ctx context.Context, r *repo.Repo, name string, opts Options) (*Step, error) {
	if err := validate(opts); err != nil {
		return nil, err
	}
	result, err := merge(ctx, r, name, PlanOptions{MergeOptions: opts}, alone(r, name))
	if result == nil {
		return nil, err
	}
	var step Step
	judge(&step, result, err)
	return &step, err
}

// setting is what a merge gets from the plan that it is a step of.
type setting struct {
	find      func(context.Context) (repo.Worktree, error) // returns the worktree as it is now
	spared    func(branch string) bool                     // a child that is not to be moved onto the result
	summaries breaks.Summaries
	removals  *remove.Batch
}

// alone returns the setting of a merge that is in no plan.
func alone(r *repo.Repo, name string) setting {
	return setting{
		find:      func(ctx context.Context) (repo.Worktree, error) { return r.Find(ctx, name) },
		spared:    func(string) bool { return false },
		summaries: breaks.Summaries{},
		removals:  new(remove.Batch),
	}
}

func merge(ctx context.Context, r *repo.Repo, name string, opts PlanOptions, within setting) (*Result, error) {
	ctx, end := git.Batch(ctx)
	defer end()
	s, err := readStack(ctx, r)
	if err != nil {
		return nil, err
	}
	removed, err := within.removals.Resume(ctx, r, name)
	if err != nil {
		return nil, err
	}
	if removed != nil {
		return resumed(ctx, s, opts.Into, removed)
	}
	w, err := within.find(ctx)
	if err != nil {
		return nil, err
	}
	if err := w.CheckUsable(repo.NeedFinished); err != nil {
		return nil, err
	}
	m := &merger{Repo: r, opts: opts.MergeOptions, byAll: opts.All, setting: within, subject: subject{stack: s, w: w}}
	if commit.Wanted(opts.CommitOptions) {
		return m.commitAndMerge(ctx)
	}
	return m.runOnCurrentBase(ctx)
}

// runOnCurrentBase is run, which starts over if the worktree gets another base meanwhile.
func (m *merger) runOnCurrentBase(ctx context.Context) (*Result, error) {
	for range 3 {
		m = &merger{Repo: m.Repo, opts: m.opts, byAll: m.byAll, setting: m.setting, subject: subject{stack: m.stack, w: m.w}}
		if result, err := m.run(ctx); !errors.Is(err, errNewBase) {
			return result, err
		}
	}
	return nil, errNewBase
}

var errNewBase = errors.New("another process has given the worktree another base; run the merge again")

func readStack(ctx context.Context, r *repo.Repo) (*stack.Stack, error) {
	s, err := stack.Read(ctx, r)
	if err != nil {
		return nil, err
	}
	err = s.Settle(ctx)
	return s, err
}

func (m *merger) run(ctx context.Context) (result *Result, err error) {
	into, err := m.target(ctx, m.Repo, m.opts.Into)
	if err != nil {
		return nil, err
	}
	m.result = Result{Step: Step{Name: m.w.Name, Into: into}}
	shared, err := m.targetClaims(ctx)
	if err != nil {
		return nil, err
	}
	intent := op.Intent{Kind: op.Merge, Name: m.w.Name, Claims: append(shared, op.Worktree(m.w.Path)), Waiting: m.opts.Waiting}
	err = m.Ops.Run(ctx, intent, func(ctx context.Context, o *op.Op) error {
		m.op = o
		if err := m.integrate(ctx); err != nil {
			return err
		}
		m.result.Rivals = m.rivalNames(m.Repo)
		result = &m.result
		finishErr := m.finish(ctx, shared)
		if finishErr == nil {
			m.op.Keep() // a failed install takes nothing back
		}
		installErr := m.install(ctx, m.result.Removed == nil)
		return cmp.Or(finishErr, installErr)
	})
	m.result.Children = update.Reports(m.children)
	for _, move := range m.moves {
		if move.Stuck != nil { // not wrapped, since the first error is the one to act on
			return result, fmt.Errorf("%w\nthe worktree was not put back at %.12s: %s", err, m.w.Commit, move.Stuck.Error())
		}
	}
	return result, err
}

// targetClaims returns the claims that last until the landing: the target, and its worktree
// if that is one which could be removed or moved.
func (m *merger) targetClaims(ctx context.Context) ([]op.Claim, error) {
	claims := []op.Claim{op.Branch(m.result.Into)}
	holders, err := m.Holders(ctx, m.result.Into)
	for _, gitDir := range holders {
		if top := gitdir.RegisteredTop(gitDir); top != "" && !pathid.Same(top, m.Loc.Main) && !pathid.Same(top, m.w.Path) {
			claims = append(claims, op.Worktree(top))
		}
	}
	return claims, err
}

// resumed describes a removal that was cut short and has now been finished. It was the last
// step of a merge only if the target has the work.
func resumed(ctx context.Context, s *stack.Stack, into string, removed *remove.Result) (*Result, error) {
	name := string(removed.Entry.Name)
	into, err := landedIn(ctx, s, into, removed.Entry)
	if err != nil {
		return nil, err
	}
	if into == "" {
		return nil, refusal.NotFound("worktree %q was removed without being merged; restore it first", name)
	}
	return &Result{Step: Step{Name: name, Into: into, Commit: s.Tip(into), Removed: &removed.Removed}}, nil
}

// landedIn returns the branch that has all the work of a removed worktree, or "". It is the
// one that is named, else what was the worktree's base.
func landedIn(ctx context.Context, s *stack.Stack, named string, e *trash.Entry) (string, error) {
	for _, setting := range e.BranchSettings {
		if parent := stack.ParentIn(string(setting.Key), string(setting.Value)); s.Tip(parent) != "" {
			named = cmp.Or(named, parent)
		}
	}
	into := s.Target(cmp.Or(named, s.Default))
	tip := merged.Tip{Commit: e.Commit}
	if s.Tip(string(e.Branch)) == e.Commit { // the branch's copy on the remote may prove the merge
		tip.Branch = string(e.Branch)
	}
	standings, err := s.Judge(ctx, into, []merged.Tip{tip})
	if err != nil {
		return "", err
	}
	if !standings[0].Contained.IsYes() {
		return "", nil
	}
	return into, nil
}

// integrate gives the target branch the worktree's commits.
func (m *merger) integrate(ctx context.Context) error {
	if err := m.prepare(ctx); err != nil {
		return err
	}
	session := replay.New(m.Repo, m.checkout.GitDir)
	defer session.Close()
	for range 5 {
		if err := m.attempt(ctx, session); !errors.Is(err, git.ErrRefMoved) {
			return err
		}
	}
	return fmt.Errorf("branch %q keeps moving; run the merge again", m.result.Into)
}

// prepare finds every reason to refuse that does not depend on the new commits.
func (m *merger) prepare(ctx context.Context) (err error) {
	m.w, err = m.Again(ctx, m.w)
	if err != nil {
		return err
	}
	m.at = m.w.Commit
	branchMoved := m.w.Branch != "" && m.stack.Tip(m.w.Branch) != m.at
	if m.op.Disturbed() || branchMoved {
		m.stack, err = readStack(ctx, m.Repo)
		if err != nil {
			return err
		}
		into, err := m.target(ctx, m.Repo, m.opts.Into)
		if err != nil {
			return err
		}
		if into != m.result.Into {
			return errNewBase
		}
	}
	if err := m.examine(ctx, m.Repo, m.result.Into, m.opts); err != nil {
		return err
	}
	if m.byAll { // the plan's earlier steps may have taken long
		if err := m.checkMineAndFinished(ctx, m.Repo, m.result.Into); err != nil {
			return err
		}
	}
	m.hooks = hook.Runner{Options: m.opts.Hooks, Repo: m.Repo, Op: m.op}
	m.hooks.Source, err = m.Source(ctx, "")
	if err != nil {
		return err
	}
	if err := m.hooks.Check(config.PreMerge); err != nil {
		return err
	}
	if m.opts.Keep {
		return nil
	}
	return m.hooks.Check(config.PreRemove)
}

// attempt merges into the target as it is now. It fails with git.ErrRefMoved if that moves.
func (m *merger) attempt(ctx context.Context, session *replay.Session) error {
	into := m.result.Into
	base, err := m.Git.Resolve(ctx, git.Heads+into)
	if err != nil {
		return err
	}
	if base == "" {
		return fmt.Errorf("branch %q has been deleted", into)
	}
	m.result, err = m.replay(ctx, m.Repo, session, landing{into: into, onto: base, base: m.stack.Base(m.w.Branch)}, m.opts)
	if err != nil {
		m.result.Carried = nil
		return err
	}
	goal := m.result.Commit
	if goal == base { // the target has all of the work, so nothing lands
		m.result.Carried = nil
		return nil
	}
	if err := m.approve(m.result.Carried); err != nil {
		return err
	}
	if err := m.approveBreaks(ctx, base); err != nil {
		return err
	}
	m.result.Commits, err = m.Git.History().Ahead(ctx, goal, base)
	if err != nil {
		return err
	}
	landing := &checkout.Move{
		Repo: m.Repo, Branch: statefile.Bytes(into), From: base, To: goal, Final: true,
		Reason: statefile.Bytes(stack.LandingReason(m.w.Name)), Warnings: m.opts.Hooks.Output,
	}
	// Hooks can be slow, so what would stop the landing is looked for first too.
	if err := landing.Check(ctx); err != nil {
		return err
	}
	if err := m.Git.History().CheckSignature(ctx, goal); err != nil {
		return err
	}
	if err := m.test(ctx, goal); err != nil {
		return err
	}
	if m.byAll { // an agent may have gone back to work while the hooks ran
		if err := m.checkFinished(ctx, m.checkout.GitDir); err != nil {
			return err
		}
	}
	return m.land(ctx, landing)
}
