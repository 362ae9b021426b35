package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
)

// RefUpdate moves Name from Old to New. An empty Old means that Name must not exist, and
// an empty New deletes it. If Old and New are the same, the ref only has to be at that commit.
type RefUpdate struct {
	Name     string // full, such as "refs/heads/main"; "HEAD" only if that is detached
	Old, New string
}

// ErrRefMoved reports that a ref was no longer where it had been seen.
var ErrRefMoved = errors.New("another process has moved it")

// UpdateRefs applies all of the updates or none. If a ref is not at its Old, the error is
// [ErrRefMoved], and the caller decides what the lost race means.
func (g Git) UpdateRefs(ctx context.Context, reason string, updates ...RefUpdate) error {
	if len(updates) == 0 {
		return nil
	}
	args := []string{"update-ref", "-m", reason, "--stdin"}
	if strings.HasPrefix(updates[0].Name, Heads) {
		// Even in a bare repository. A reflog tells whether a branch ever had commits of its own.
		args = append(args, "--create-reflog")
	}
	err := g.stream(ctx, strings.NewReader(transaction(updates)), nil, args...)
	if ExitCode(err) == 0 {
		return err
	}
	if movedErr := g.CheckRefs(ctx, updates...); movedErr != nil {
		return movedErr
	}
	return err
}

// transaction returns the input for "git update-ref --stdin" that applies all of some updates or none.
// Without the last line, as when this process is killed, git applies nothing.
func transaction(updates []RefUpdate) string { return "start\n" + instructions(updates) + "commit\n" }

// readCommitted reads git's answer to a transaction. Git ends if the transaction fails.
func readCommitted(answers *bufio.Reader) error {
	const committed = "start: ok\ncommit: ok\n"
	answer := make([]byte, len(committed))
	if _, err := io.ReadFull(answers, answer); err != nil {
		return err
	}
	if string(answer) != committed {
		return fmt.Errorf("git update-ref has answered %q", answer)
	}
	return nil
}

// instructions returns updates in the language of "git update-ref --stdin".
func instructions(updates []RefUpdate) string {
	var text strings.Builder
	for _, u := range updates {
		if u.Name == "HEAD" {
			text.WriteString("option no-deref\n")
		}
		switch {
		case u.Old == u.New:
			fmt.Fprintf(&text, "verify %s %s\n", u.Name, u.Old)
		case u.Old == "":
			fmt.Fprintf(&text, "create %s %s\n", u.Name, u.New)
		case u.New == "":
			fmt.Fprintf(&text, "delete %s %s\n", u.Name, u.Old)
		default:
			fmt.Fprintf(&text, "update %s %s %s\n", u.Name, u.New, u.Old)
		}
	}
	return text.String()
}

// CheckRefs fails with [ErrRefMoved] unless every ref is at its Old.
func (g Git) CheckRefs(ctx context.Context, updates ...RefUpdate) error {
	names := make([]string, len(updates))
	for i, u := range updates {
		names[i] = u.Name
	}
	now, err := g.ObjectDB().Objects(ctx, names)
	if err != nil {
		return err
	}
	for i, u := range updates {
		if now[i].ID != u.Old {
			return fmt.Errorf("update %s: %w", u.Name, ErrRefMoved)
		}
	}
	return nil
}

// DeleteRefs deletes refs, if all are still where they were listed.
func (g Git) DeleteRefs(ctx context.Context, refs []Ref) error {
	updates := make([]RefUpdate, len(refs))
	for i, ref := range refs {
		updates[i] = RefUpdate{Name: ref.Name, Old: ref.Commit}
	}
	return g.UpdateRefs(ctx, "sapwood: delete", updates...)
}
