package overlap

import (
	"context"
	"fmt"
	"math/big"
	"slices"

	"github.com/sapwood/sapwood/internal/git"
)

// history answers for the merge bases of any two of a set of commits, the tips.
type history struct {
	tips      map[string]int      // each tip's bit in a set of tips
	junctions []junction          // newest first
	reach     map[string]*big.Int // of each junction
	parents   map[string][]string // of each commit that was read

	reached    []junction // by the tip that was last asked about
	reachedBit int
}

// junction is a commit that more tips reach than reach any one of its children.
// No other commit can be a merge base.
type junction struct {
	id       string
	reach    *big.Int   // the tips that are this commit or descend from it
	children []*big.Int // the same for each child
}

// ancestry is [git.Sandbox.Ancestry]. An edit gives a side another commit on the same parents, so git is
// asked only about what lies below those commits, and only if the memory lacks the answer.
func (c *Comparison) ancestry(ctx context.Context, tips []string) ([]git.Ancestor, error) {
	var drafts []git.Ancestor
	var below []string
	for _, tip := range tips {
		if parents := c.draftParents[tip]; len(parents) > 0 {
			drafts = append(drafts, git.Ancestor{ID: tip, Parents: parents})
			below = append(below, parents...)
		} else {
			below = append(below, tip)
		}
	}
	below = slices.Compact(slices.Sorted(slices.Values(below)))
	key := digest(fmt.Append(nil, below))
	commits, isKnown := c.last.Histories[key]
	if !isKnown {
		var err error
		commits, err = c.box.Ancestry(ctx, below)
		if err != nil {
			return nil, err
		}
	}
	c.histories[key] = commits
	listed := map[string]bool{}
	for _, commit := range commits {
		listed[commit.ID] = true
	}
	// An edit that is yet to be made stands on a side's commit, which another side may have too.
	drafts = slices.DeleteFunc(drafts, func(draft git.Ancestor) bool { return listed[draft.ID] })
	return append(drafts, commits...), nil
}

// readHistory reads the history of tips. Empty ones are left out.
func (c *Comparison) readHistory(ctx context.Context, tips []string) (*history, error) {
	h := &history{tips: map[string]int{}, reach: map[string]*big.Int{}, parents: map[string][]string{}}
	var distinct []string
	for _, tip := range tips {
		if _, seen := h.tips[tip]; !seen && tip != "" {
			h.tips[tip] = len(distinct)
			distinct = append(distinct, tip)
		}
	}
	if len(distinct) < 2 {
		return h, nil
	}
	commits, err := c.ancestry(ctx, distinct)
	children := map[string][]*big.Int{}
	for _, commit := range commits {
		j := junction{commit.ID, new(big.Int), children[commit.ID]}
		delete(children, commit.ID)
		h.parents[commit.ID] = commit.Parents
		if bit, isTip := h.tips[commit.ID]; isTip {
			j.reach.SetBit(j.reach, bit, 1)
		}
		for _, child := range j.children {
			j.reach.Or(j.reach, child)
		}
		if !slices.ContainsFunc(j.children, func(child *big.Int) bool { return child.Cmp(j.reach) == 0 }) {
			h.junctions = append(h.junctions, j)
			h.reach[j.id] = j.reach
		}
		for _, parent := range commit.Parents {
			children[parent] = append(children[parent], j.reach)
		}
	}
	return h, err
}

// bases returns the merge bases of a tip with a merge of others: none if they are
// unrelated or empty, and several after criss-cross merges.
func (h *history) bases(tip string, others ...string) (ids []string) {
	if tip == "" {
		return nil
	}
	if slices.Contains(others, tip) {
		return []string{tip}
	}
	own := h.tips[tip]
	bits := h.bits(others)
	both := func(tips *big.Int) bool { return tips.Bit(own) == 1 && hasAny(tips, bits) }
	for _, j := range h.reachedBy(own) {
		if both(j.reach) && !slices.ContainsFunc(j.children, both) {
			ids = append(ids, j.id)
		}
	}
	return ids
}

// reachedBy returns the junctions in one tip's history. Its pairs ask one after another.
func (h *history) reachedBy(bit int) []junction {
	if h.reached == nil || h.reachedBit != bit {
		h.reachedBit = bit
		h.reached = slices.DeleteFunc(slices.Clone(h.junctions), func(j junction) bool { return j.reach.Bit(bit) == 0 })
	}
	return h.reached
}

// reaches reports whether a merge base is in the history of any of the tips.
func (h *history) reaches(base string, tips []string) bool {
	return slices.Contains(tips, base) || h.reach[base] != nil && hasAny(h.reach[base], h.bits(tips))
}

func (h *history) bits(tips []string) (bits []int) {
	for _, tip := range tips {
		if bit, known := h.tips[tip]; known {
			bits = append(bits, bit)
		}
	}
	return bits
}

func hasAny(tips *big.Int, bits []int) bool {
	return slices.ContainsFunc(bits, func(bit int) bool { return tips.Bit(bit) == 1 })
}

// beyond returns the commits that a tip has and some other tips lack.
func (h *history) beyond(tip string, others []string) map[string]bool {
	seen := map[string]bool{}
	walk := func(next []string) map[string]bool {
		found := map[string]bool{}
		for ; len(next) > 0; next = next[1:] {
			id := next[0]
			// What was not read lies below the ancestor that all tips have.
			parents, read := h.parents[id]
			if read && !seen[id] {
				seen[id] = true
				found[id] = true
				next = append(next, parents...)
			}
		}
		return found
	}
	walk(slices.Clone(others))
	return walk([]string{tip})
}
