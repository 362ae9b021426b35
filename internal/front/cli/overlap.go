package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sapwood/sapwood/internal/front/app"
	"github.com/sapwood/sapwood/internal/front/ui"
	"github.com/sapwood/sapwood/worktree"
)

func newOverlapCommand(a *program) *cobra.Command {
	var lines bool
	cmd := &cobra.Command{
		Use:   "overlap [NAME...]",
		Short: "Show where the work in worktrees collides",
		Long: `Compare the own work of every two worktrees, and each with its base, counting
uncommitted and untracked files. With names, show only the pairs that have one of
those worktrees. Nothing is changed.

  conflict  a merge of the two, or an update onto the base, would stop at this
            path (needs git 2.38)
  break     one removed a name or a file that the other has started to use:
            git merges that cleanly, and the build fails
  shared    both changed this file
  related   by the knowledge graph, a file that one changed imports or calls
            a file that the other changed

The exit code is 3 if there is a conflict.`,
		Example: `  sapwood overlap
  sapwood overlap login 'try-*' --lines
  sapwood overlap --json | jq '.pairs[] | select(.conflicts != [])'`,
		ValidArgsFunction: a.completeWorktrees,
		RunE:              a.run(func(ctx context.Context, names []string) error { return runOverlap(ctx, a, names, lines) }),
	}
	cmd.Flags().BoolVar(&lines, "lines", false, "print the lines that collide, as each side has them")
	return a.reports(cmd)
}

func runOverlap(ctx context.Context, a *program, names []string, lines bool) error {
	release := raiseHeapFloor()
	defer release()
	repo, err := a.open(ctx)
	if err != nil {
		return err
	}
	if err := a.anchorGraphDir(); err != nil {
		return err
	}
	found, err := repo.FindOverlap(ctx, names...)
	if len(names) == 1 {
		err = explainMissing(ctx, repo, names[0], err, listHint)
	}
	if err != nil {
		return err
	}
	if a.json {
		if err := a.printJSON(found); err != nil {
			return err
		}
	} else {
		printOverlap(a, found.Overlap, lines)
	}
	for _, warning := range found.Warnings {
		a.stderr.Warnf("%s", warning)
	}
	return judgeOverlap(a, found.Overlap)
}

// judgeOverlap sums up the overlap. It returns an error if there is a conflict, or if something
// could not be compared.
func judgeOverlap(a *program, found worktree.Overlap) error {
	var unread, overlapping, conflicting, breaks, unsearched int
	for _, w := range found.Worktrees {
		if w.Error != "" {
			unread++
			a.stderr.Warnf("%s: %s", w.Name, w.Error)
		}
	}
	for _, p := range found.Pairs {
		breaks += len(p.Breaks)
		if app.Overlaps(p) {
			overlapping++
		}
		conflicting += min(len(p.Conflicts), 1)
		if p.BreaksUnknown {
			unsearched++
		}
		if p.Error != "" {
			unread++
			a.stderr.Warnf("%s and %s: %s", p.A, p.B, p.Error)
		}
	}
	pairs := ui.Count(len(found.Pairs), "pair")
	switch {
	case conflicting > 0:
		return &failure{err: fmt.Errorf("%d of %s would conflict", conflicting, pairs), exit: exitRefused, code: worktree.CodeConflict}
	case unread > 0:
		return errors.New("not everything could be compared")
	case a.json:
	case len(found.Pairs) == 0:
		a.stderr.Linef("There is no second worktree or branch to compare with.")
	case !found.ConflictsKnown:
		a.stderr.Linef("Overlap in %d of %s; conflicts are unknown.", overlapping, pairs)
	case unsearched > 0:
		a.stderr.Linef("Overlap in %d of %s, and no conflict; breaks are unknown in %d.", overlapping, pairs, unsearched)
	case overlapping == 0:
		a.stderr.Linef("No overlap in %s.", pairs)
	case breaks > 0:
		a.stderr.Linef("Overlap in %d of %s: no conflict, but %s.", overlapping, pairs, ui.Count(breaks, "break"))
	default:
		a.stderr.Linef("Overlap in %d of %s, and no conflict.", overlapping, pairs)
	}
	return nil
}

// printOverlap lists the pairs that overlap, the gravest last, where the eye lands.
func printOverlap(a *program, found worktree.Overlap, lines bool) {
	pairs := slices.DeleteFunc(slices.Clone(found.Pairs), func(p worktree.Pair) bool { return !app.Overlaps(p) })
	gravity := func(p worktree.Pair) int { return 2*min(len(p.Conflicts), 1) + min(len(p.Breaks), 1) }
	slices.SortStableFunc(pairs, func(p, q worktree.Pair) int { return gravity(p) - gravity(q) })
	out := a.stdout
	gap := ""
	title := func(name string) string {
		c := ui.Text(ui.Bold, name)
		if slices.ContainsFunc(found.Worktrees, func(w worktree.Work) bool { return w.Rebasing && w.Name == name }) {
			c = c.And(ui.Yellow, "(as before its rebase)")
		}
		return out.Render(c)
	}
	for _, p := range pairs {
		fmt.Fprintf(out, "%s%s and %s\n", gap, title(p.A), title(p.B))
		gap = "\n"
		var uses, breaks []string
		for _, use := range p.Uses {
			uses = append(uses, fmt.Sprintf("%s (%s) uses %s", use.File, use.Worktree, use.Used))
		}
		for _, b := range p.Breaks {
			breaks = append(breaks, b.String())
		}
		var hunks func(path string)
		if lines {
			hunks = func(path string) { printHunks(a, p, path) }
		}
		printOverlapRows(a, ui.Red, "conflict", p.Conflicts, hunks)
		printOverlapRows(a, ui.Red, "break", breaks, nil)
		printOverlapRows(a, ui.Yellow, "shared", slices.DeleteFunc(p.SharedOnce(), func(file string) bool {
			_, conflicts := slices.BinarySearch(p.Conflicts, file)
			return conflicts
		}), hunks)
		printOverlapRows(a, ui.Cyan, "related", uses, nil)
	}
}

// printOverlapRows prints rows under one label, each followed by its details if there are any.
func printOverlapRows(a *program, style ui.Style, label string, rows []string, details func(row string)) {
	const most = 10
	if a.stdout.Terminal && len(rows) > most+1 && details == nil {
		rows = append(rows[:most:most], fmt.Sprintf("and %d more; --json has all", len(rows)-most))
	}
	for _, row := range rows {
		fmt.Fprintf(a.stdout, "  %s  %s\n", a.stdout.Paint(style, fmt.Sprintf("%-8s", label)), ui.Escape(row))
		if details != nil {
			details(row)
		}
	}
}

func printHunks(a *program, p worktree.Pair, path string) {
	for _, h := range p.Hunks {
		if h.Path == path {
			printLines(a, p.A, path, h.A)
			printLines(a, p.B, path, h.B)
		}
	}
}

func printLines(a *program, name, path string, l worktree.Lines) {
	const most = 20
	out := a.stdout
	heading := ui.Text(ui.Cyan, name).And(ui.Plain, cmp.Or(l.Path, path)+":"+lineRange(l))
	if l.Function != "" {
		heading = heading.And(ui.Faint, "in "+l.Function)
	}
	fmt.Fprintln(out, "   ", out.Render(heading))
	if l.Count == 0 {
		fmt.Fprintln(out, "     ", out.Paint(ui.Faint, "(deletes what followed)"))
		return
	}
	text := strings.Split(l.Text, "\n")
	if out.Terminal {
		text = text[:min(len(text), most)]
	}
	for i, line := range text {
		fmt.Fprintln(out, out.Paint(ui.Faint, fmt.Sprintf("%9d │", l.Start+i)), ui.EscapeLines(strings.TrimSuffix(line, "\r")))
	}
	if len(text) < l.Count {
		fmt.Fprintln(out, "     ", out.Paint(ui.Faint, "and "+ui.Count(l.Count-len(text), "more line")))
	}
}

// lineRange words where lines are: "12", or "12-14".
func lineRange(l worktree.Lines) string {
	if l.Count > 1 {
		return fmt.Sprint(l.Start, "-", l.Start+l.Count-1)
	}
	return fmt.Sprint(l.Start)
}
