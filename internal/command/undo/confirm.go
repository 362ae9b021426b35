package undo

import (
	"context"
	"fmt"
	"strings"

	"github.com/sapwood/sapwood/internal/history/checkpoint"
	"github.com/sapwood/sapwood/internal/history/trash"
	"github.com/sapwood/sapwood/internal/outcome/refusal"
)

// confirm refuses a plan with doubts, unless the user agrees to it.
func (req *request) confirm(ctx context.Context, e *Entry) error {
	if len(req.doubts.reasons) == 0 || req.opts.Yes {
		return nil
	}
	plan := req.result(e, "")
	plan.DryRun = true
	if req.opts.Confirm != nil && req.opts.Confirm(plan) {
		return req.refuseNewWork(ctx)
	}
	var commits []string
	named := map[string]bool{} // a commit may leave several branches
	for _, c := range req.planner.commits {
		if !named[c.ID] {
			named[c.ID] = true
			commits = append(commits, fmt.Sprintf("%.8s (%s)", c.ID, c.Subject))
		}
	}
	reasons := strings.Join(req.doubts.reasons, "; ")
	if len(commits) > 0 {
		reasons += "; these commits would go: " + trash.Few(commits)
	}
	return refusal.New(refusal.Unconfirmed, req.Loc.Worktree, "the undo of %s needs a yes: %s", e.ID, reasons)
}

// refuseNewWork refuses if work has been written since the plan was made. The user has agreed to a
// plan that does not name it.
func (req *request) refuseNewWork(ctx context.Context) error {
	for _, top := range req.planner.Tops() {
		planned := req.timeline.seen[top]
		if planned == nil {
			continue
		}
		delete(req.timeline.seen, top)
		present, err := req.timeline.present(ctx, top)
		if err != nil {
			return err
		}
		var written []string
		checkpoint.Compare(flatten(planned.Snapshots), flatten(present.Snapshots), func(_, now checkpoint.File) {
			if now.Kind.HasContent() && !now.IsRunningOutput() {
				written = append(written, now.Path)
			}
		})
		if len(written) > 0 {
			return refusal.New(refusal.WorktreeChanged, top, "files were written in %q while the question was open; run the undo again", top).Listing(written)
		}
	}
	return nil
}
