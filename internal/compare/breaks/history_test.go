package breaks

import (
	"flag"
	"strings"
	"testing"

	"github.com/sapwood/sapwood/internal/git"
	"github.com/sapwood/sapwood/internal/test/gittest"
)

var (
	repos      = flag.String("repos", "", "git directories, separated by commas, on whose merges to print the breaks")
	mostMerges = flag.Int("merges", 200, "how many clean merges of each to take, newest first")
)

// replay logs the breaks between the two parents of each merge in a repository that git
// makes without a conflict, and where both parents have commits of their own.
func replay(t *testing.T, gitDir string) (merges, warned int) {
	box, err := git.NewSandbox(gitDir)
	gittest.Check(t, err)
	defer box.Close()
	version, err := git.InstalledVersion(t.Context())
	gittest.Check(t, err)
	for line := range strings.Lines(gittest.Git(t, gitDir, "rev-list", "--min-parents=2", "--max-parents=2", "--parents", "HEAD")) {
		if merges == *mostMerges {
			break
		}
		ids := strings.Fields(line)
		base, _, _ := gittest.Try(gitDir, "git", "merge-base", "--all", ids[1], ids[2])
		if base == ids[1] || base == ids[2] || len(base) != len(ids[0]) {
			continue
		}
		trial := &git.TrialMerge{Ours: ids[1], Theirs: ids[2]}
		if version.AtLeast(2, 38) {
			gittest.Check(t, box.Merge(t.Context(), version, nil, []*git.TrialMerge{trial}))
		}
		changes, err := git.Store(gitDir).ObjectDB().CompareTrees(t.Context(), []git.CommitPair{{Old: base, New: ids[1]}, {Old: base, New: ids[2]}})
		if err != nil || trial.Err != nil || len(trial.Conflicts) > 0 {
			continue
		}
		a, b := WorkOf(ids[1], changes[0]), WorkOf(ids[2], changes[1])
		queries := []*Query{{Remover: a, User: b}, {Remover: b, User: a}}
		if err := Find(t.Context(), box, nil, queries); err != nil {
			t.Logf("merge %.10s: %v", ids[0], err)
			continue
		}
		merges, warned = merges+1, warned+min(1, len(queries[0].Breaks)+len(queries[1].Breaks))
		for _, m := range queries {
			for _, b := range m.Breaks {
				t.Logf("merge %.10s: %.10s removes %s, used by %.10s:%s:%d", ids[0], m.Remover.commit, b.Name, m.User.commit, b.Path, b.Line)
			}
		}
	}
	t.Logf("%s: warns on %d of %d clean merges", gitDir, warned, merges)
	return merges, warned
}

// With -repos and -v, this gives the figures of docs/see-your-worktrees.md.
func TestOnMerges(t *testing.T) {
	dir := gittest.Repo(t, files{"price.go": "func netPrice() {}\n"})
	for _, sides := range [][2]files{
		{{"a.go": "var a = netPrice()\n"}, {"b.go": "var b = 1\n"}},
		{{"price.go": "func cost() {}\n", "a.go": "var a = cost()\n"}, {"c.go": "var c = netPrice()\n"}},
	} {
		gittest.Git(t, dir, "branch", "--force", "side")
		for i, branch := range []string{"side", "main"} {
			gittest.Git(t, dir, "switch", "--quiet", branch)
			gittest.Commit(t, dir, sides[i])
		}
		gittest.Git(t, dir, "merge", "--quiet", "side")
	}
	if merges, warned := replay(t, dir+"/.git"); merges != 2 || warned != 1 {
		t.Errorf("warns on %d of %d merges, want 1 of 2", warned, merges)
	}
	for gitDir := range strings.FieldsFuncSeq(*repos, func(r rune) bool { return r == ',' }) {
		replay(t, gitDir)
	}
}
