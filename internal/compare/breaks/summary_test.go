package breaks

import (
	"bytes"
	"context"
	"encoding/gob"
	"io"
	"slices"
	"testing"

	"github.com/sapwood/sapwood/internal/test/gittest"
)

// notingStore notes what is read from it.
type notingStore struct {
	trees
	read []string
}

func (s *notingStore) ReadBlobs(ctx context.Context, names []string, read func(int, int64, io.Reader) error) error {
	s.read = append(s.read, names...)
	return s.trees.ReadBlobs(ctx, names, read)
}

func TestStoredSummariesSpareTheReadingAndGiveTheSameBreaks(t *testing.T) {
	const (
		defines   = "package a\n\nfunc Rebate() {}\n"
		without   = "package a\n"
		uses      = "package a\n\nfunc Total() { Rebate() }\n"
		unrelated = "package a\n\nfunc Other() {}\n"
	)
	works := func() (remover, user *Work) {
		return &Work{commit: "remover", changes: []change{{"a.go", defines, without}}},
			&Work{commit: "user", changes: []change{{"b.go", "", uses}, {"c.go", "", unrelated}}}
	}
	search := func(known Summaries) (read []string) {
		store := &notingStore{trees: trees{"remover": {"a.go": without}}}
		remover, user := works()
		q := &Query{Remover: remover, User: user}
		gittest.Check(t, Find(t.Context(), store, known, []*Query{q}))
		if want := []Break{{"Rebate", "b.go", 3, "a.go"}}; !slices.Equal(q.Breaks, want) {
			t.Errorf("got %v, want %v", q.Breaks, want)
		}
		return store.read
	}
	first := Summaries{}
	if read := search(first); !slices.Contains(read, unrelated) {
		t.Errorf("the first search read only %q", read)
	}
	var stored bytes.Buffer
	var loaded Summaries
	gittest.Check(t, gob.NewEncoder(&stored).Encode(first))
	gittest.Check(t, gob.NewDecoder(&stored).Decode(&loaded))
	if read := search(loaded); slices.Contains(read, unrelated) || slices.Contains(read, defines) {
		t.Errorf("the second search read %q", read)
	}
	remover, _ := works()
	loaded.KeepOnly([]*Work{remover})
	if read := search(loaded); !slices.Contains(read, unrelated) || slices.Contains(read, defines) {
		t.Errorf("with only the remover's summaries, the search read %q", read)
	}
}
