package git

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Pin keeps objects from git's garbage collection. The ref gets a commit that holds them all.
// No commit can hold a tag, so each tag gets a ref of its own, named REF-ID.
func (d ObjectDB) Pin(ctx context.Context, ref, message string, objects []Object) error {
	var parents, tree strings.Builder
	var updates []RefUpdate
	for i, o := range objects {
		switch o.Type {
		case "commit":
			fmt.Fprintf(&parents, "parent %s\n", o.ID)
		case "tree":
			fmt.Fprintf(&tree, "040000 tree %s\t%d\n", o.ID, i)
		case "blob":
			fmt.Fprintf(&tree, "100644 blob %s\t%d\n", o.ID, i)
		case "tag":
			updates = append(updates, RefUpdate{Name: ref + "-" + o.ID, New: o.ID})
		}
	}
	treeID, err := d.store(ctx, tree.String()+"\n", "mktree", "--batch")
	if err != nil {
		return err
	}
	who := fmt.Sprintf("sapwood <sapwood@invalid> %d +0000", time.Now().Unix())
	commitID, err := d.storeObject(ctx, "commit", fmt.Sprintf("tree %s\n%sauthor %s\ncommitter %s\n\n%s\n", treeID, &parents, who, who, message))
	if err != nil {
		return err
	}
	// Outside a batch, looking first would cost more than a second try: most pins are new.
	updates = append(updates, RefUpdate{Name: ref, Old: d.g.lookUp(ctx, ref), New: commitID})
	if err := d.movePins(ctx, updates); !errors.Is(err, ErrRefMoved) {
		return err
	}
	existing, err := d.g.Refs(ctx, ref+"*")
	if err != nil {
		return err
	}
	for i, u := range updates {
		updates[i].Old = FindRef(existing, u.Name).Commit
	}
	return d.movePins(ctx, updates)
}

// movePins is [Git.UpdateRefs] for the refs of a pin. In a batch, one git moves all pins.
//
// That git finishes its transaction if this process is killed, but holds none of sapwood's locks. The
// next change of the pin needs none: git has it wait for the ref, and if its transaction comes first,
// the late one finds the ref moved.
func (d ObjectDB) movePins(ctx context.Context, updates []RefUpdate) error {
	const reason = "sapwood: pin"
	g := d.g.WithoutHooks()
	if b, _ := ctx.Value(batchKey{}).(*batch); b != nil && g.GitDir != "" && ctx.Err() == nil {
		args := []string{"update-ref", "-m", reason, "--stdin"}
		unlocked := g
		unlocked.Lock = nil
		start := func() *helper { return startHelper(ctx, unlocked, detach, args) }
		if b.helpers.ask(g.helperKey(slices.Concat(g.Settings, args)...), start, transaction(updates), readCommitted) {
			return nil
		}
	}
	return g.UpdateRefs(ctx, reason, updates...)
}

// Pinned returns what [ObjectDB.Pin] keeps at ref, and the tree that holds all but the commits.
func (d ObjectDB) Pinned(ctx context.Context, ref string) (objects []Object, tree string, err error) {
	pin, text, err := d.content(ctx, ref)
	if err != nil {
		return nil, "", err
	}
	if pin.Type != "commit" {
		return nil, "", nil
	}
	tree, parents := treeAndParents(text)
	for _, parent := range parents {
		objects = append(objects, Object{parent, "commit"})
	}
	found, entries, err := d.content(ctx, tree)
	if err == nil && found.ID == "" {
		err = fmt.Errorf("git has lost the tree of %s", ref)
	}
	// Each entry is a mode, a space, a name, a zero byte and the bytes of an ID.
	size := len(tree) / 2
	for len(entries) > 0 {
		modeAndName, rest, _ := bytes.Cut(entries, []byte{0})
		o := Object{hex.EncodeToString(rest[:min(size, len(rest))]), "blob"}
		if bytes.HasPrefix(modeAndName, []byte("40000 ")) {
			o.Type = "tree"
		}
		objects = append(objects, o)
		entries = rest[len(o.ID)/2:]
	}
	return objects, tree, err
}
