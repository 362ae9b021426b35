package stack

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sapwood/sapwood/internal/git"
)

// Arrival is the commits that one reset, merge, pull or rebase brought to a branch, which the
// branch did not write and another branch has.
type Arrival struct {
	From    string // the other branch, as people write it; a short commit ID if none is at Tip
	Tip     string // has Commits in its history
	Commits map[string]bool
}

// landedPrefix begins the reflog entry of a branch in which "merge" has landed a worktree.
const landedPrefix = "merge (sapwood) "

// LandingReason returns the reflog entry for a branch in which a worktree lands. The user asked
// for those commits, so they are the branch's own from then on.
func LandingReason(name string) string { return landedPrefix + name + ": Fast-forward" }

// Arrivals returns what has come from other branches, since its start, to the branch of the
// worktree with a git directory, or to its HEAD if that is "". The history of the commits in
// known is left out.
func (s *Stack) Arrivals(ctx context.Context, gitDir, branch string, known ...string) ([]Arrival, error) {
	log, err := s.reflog(ctx, s.refOf(gitDir, branch))
	if err != nil {
		return nil, err
	}
	baseLog, err := s.reflog(ctx, git.Heads+s.Base(branch))
	if err != nil {
		return nil, err
	}
	brought := make([]string, len(log)) // for each move, a commit whose history may be foreign
	var tips, positions []string
	for i, move := range log {
		positions = append(positions, move.Commit)
		tip := broughtBy(move)
		isBirth := i == len(log)-1
		if tip == "" || isBirth {
			continue
		}
		returns := log[i+1:].has(tip) // as after an undo; what the commit has came with an earlier move
		isOfBase := baseLog.has(tip)  // Lineage accounts for the base's commits
		if !returns && !isOfBase {
			brought[i] = tip
			tips = append(tips, tip)
		}
	}
	if len(tips) == 0 {
		return nil, nil
	}

	history := s.repo.Git.History()
	unlanded, err := history.Ancestry(ctx, slices.Concat(positions, tips, negated(known)))
	if err != nil {
		return nil, err
	}
	others := s.otherBranches(branch)
	var otherTips []string
	for _, other := range others {
		otherTips = append(otherTips, other.Commit)
	}
	onlyHere, err := history.Ancestry(ctx, slices.Concat(tips, negated(known), negated(otherTips)))
	if err != nil {
		return nil, err
	}

	var arrivals []Arrival
	for i, move := range slices.Backward(log) {
		commits := map[string]bool{}
		from := ""
		for _, commit := range takeHistory(unlanded, brought[i]) {
			isOwnMerge := commit == move.Commit && move.IsTrueMerge()
			if git.CommitSet(onlyHere).Has(commit) || isOwnMerge {
				continue
			}
			commits[commit] = true
			if from == "" {
				from = nameOf(commit, others, move)
			}
		}
		takeHistory(unlanded, move.Commit)
		if len(commits) > 0 {
			arrivals = append(arrivals, Arrival{From: from, Tip: brought[i], Commits: commits})
		}
	}
	return arrivals, nil
}

// broughtBy returns the commit through which a move may have brought in commits that were made
// elsewhere, or "".
func broughtBy(move git.RefMove) string {
	onto := move.RebasedOnto()
	switch {
	case strings.HasPrefix(move.Reason, landedPrefix), strings.HasSuffix(move.Reason, ": by sapwood"):
		return ""
	case move.IsTrueMerge():
		return move.Commit
	case len(onto) == len(move.Commit) && strings.Trim(onto, "0123456789abcdef") == "":
		return onto
	case move.IsCommit(), onto != "":
		return ""
	case move.Verb() == "rebase" && !strings.Contains(move.Reason, "(start): "): // a step, in a HEAD's reflog
		return ""
	}
	return move.Commit
}

// otherBranches returns the local and remote branches, local ones first, less a branch, those that
// are stacked on it, and the remote's copies of these.
func (s *Stack) otherBranches(branch string) []git.Ref {
	family := map[string]bool{}
	for _, name := range append(slices.Clone(s.stacked), branch) {
		if s.Descends(name, branch) {
			family[git.Heads+name] = true
			family[s.Pushed(name).Name] = true
		}
	}
	var others []git.Ref
	for _, name := range slices.Sorted(maps.Keys(s.refs)) {
		if ref := s.refs[name]; !family[name] && ref.Target == "" {
			others = append(others, ref)
		}
	}
	return others
}

// nameOf returns one of some branches that is at a commit, if possible the one that a move names,
// or else the commit's short ID.
func nameOf(commit string, branches []git.Ref, move git.RefMove) string {
	words := strings.Fields(strings.ReplaceAll(move.Reason, ":", " "))
	first := ""
	for _, ref := range branches {
		if ref.Commit != commit {
			continue
		}
		name := strings.TrimPrefix(strings.TrimPrefix(ref.Name, git.Heads), git.Remotes)
		if slices.Contains(words, name) {
			return name
		}
		first = cmp.Or(first, name)
	}
	return cmp.Or(first, fmt.Sprintf("%.12s", commit))
}

// takeHistory removes a commit and its ancestors from a graph, and returns them, that commit first.
func takeHistory(graph git.CommitSet, tip string) []string {
	taken := graph.HistoryOf(tip)
	for _, commit := range taken {
		delete(graph, commit)
	}
	return taken
}

// negated returns the revisions that leave out the history of some commits, of which any may be empty.
func negated(commits []string) []string {
	var revs []string
	for _, commit := range commits {
		if commit != "" {
			revs = append(revs, "^"+commit)
		}
	}
	return revs
}
