package breaks

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/sapwood/sapwood/internal/compare/syntax"
)

// Summaries holds what step 1 has found in each change of a file, so that a later search need not
// read that change again. A nil Summaries keeps nothing. It is for one goroutine, and package gob can
// store it.
type Summaries map[change]summary

// summary is what one change of a file loses and gains. It is zero if the file could not be read.
type summary struct {
	WasRead bool
	Lost    []lostName
	Gained  string // the words of the added lines, each once and with a space after it
}

// lostName is a definition without its path.
type lostName struct {
	Name   string
	Member bool
}

// KeepOnly forgets all changes but those of some works.
func (known Summaries) KeepOnly(works []*Work) {
	wanted := map[change]bool{}
	for _, w := range works {
		for _, c := range w.changes {
			wanted[c] = true
		}
	}
	maps.DeleteFunc(known, func(c change, _ summary) bool { return !wanted[c] })
}

// summarise is step 1. It fills in what each of some works has lost and gained.
func summarise(ctx context.Context, store Store, known Summaries, works []*Work) error {
	if known == nil {
		known = Summaries{}
	}
	var changes []change
	for _, w := range works {
		w.narrowToCode()
		changes = append(changes, w.changes...)
	}
	if err := known.read(ctx, store, changes); err != nil {
		return err
	}
	for _, w := range works {
		for _, c := range w.changes {
			w.add(c, known[c])
		}
	}
	return nil
}

// read adds the summaries of those changes that are not known yet.
func (known Summaries) read(ctx context.Context, store Store, changes []change) error {
	unknown := map[change]*summary{}
	for _, c := range changes {
		if _, isKnown := known[c]; !isKnown {
			unknown[c] = new(summary)
		}
	}
	err := readChanges(ctx, store, slices.Collect(maps.Keys(unknown)), func(c change, before, after string) {
		*unknown[c] = summaryOf(c.Path, before, after)
	})
	if err != nil {
		return err
	}
	for c, s := range unknown {
		known[c] = *s
	}
	return nil
}

func summaryOf(path, before, after string) summary {
	s := summary{WasRead: true}
	removed, added := differingLines(before, after)
	if len(removed) > 0 {
		lang := syntax.Of(path)
		for _, d := range lostDefinitions(path, lang.Blank(before), lang.Blank(after)) {
			s.Lost = append(s.Lost, lostName{Name: d.name, Member: d.member})
		}
	}
	var gained strings.Builder
	seen := map[string]bool{}
	for _, line := range added {
		for _, word := range syntax.Words(line.text) {
			if !seen[word] {
				seen[word] = true
				gained.WriteString(word + " ")
			}
		}
	}
	s.Gained = gained.String()
	return s
}

// narrowToCode notes the work's deleted files, and keeps only its changes to code.
func (w *Work) narrowToCode() {
	w.changes = slices.DeleteFunc(slices.Clone(w.changes), func(c change) bool {
		if c.New == "" {
			w.deleted = append(w.deleted, c.Path) // code may import what is no code
		}
		return syntax.Of(c.Path) == nil
	})
	w.tooLarge = len(w.changes) > MaxFiles
	if w.tooLarge {
		w.changes = nil
		w.deleted = nil
	}
}

func (w *Work) add(c change, s summary) {
	if !s.WasRead && syntax.IsSource(c.Path) {
		w.unread = append(w.unread, c)
	}
	for _, lost := range s.Lost {
		w.lost = append(w.lost, definition{name: lost.Name, path: c.Path, member: lost.Member})
	}
	if s.Gained != "" {
		w.gains = append(w.gains, gain{c, s.Gained})
	}
}

// gain is a change with its summary's Gained.
type gain struct {
	change change
	words  string
}

// gained returns the work's changes by the words of their added lines. Most searches never ask, since
// the other side has lost nothing.
func (w *Work) gained() map[string][]change {
	if w.byWord == nil {
		w.byWord = map[string][]change{}
		for _, g := range w.gains {
			for word := range strings.SplitSeq(strings.TrimSuffix(g.words, " "), " ") {
				w.byWord[word] = append(w.byWord[word], g.change)
			}
		}
	}
	return w.byWord
}
