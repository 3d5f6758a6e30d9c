package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"perfdb/internal/text/few"
)

// Remarks is what a reader must know besides the numbers.
type Remarks struct {
	Notes    []string `json:"notes"`    // what was left out, and why
	Warnings []string `json:"warnings"` // reasons to doubt the numbers, each once and the most serious first
	Doubts   []Doubt  `json:"-"`        // what Warn made the warnings of; read them through Ranked
}

// A Rank says how much a doubt matters.
type Rank int

// The ranks.
const (
	Minor    Rank = -1 // it explains a number or a gap, and leaves the verdict as it is
	Ordinary Rank = 0  // it may have moved the numbers
	Serious  Rank = 1  // the verdict may be wrong, or say less than it seems to
)

// A Doubt is a warning in its parts, so that one that holds in many places is said once.
type Doubt struct {
	Rank   Rank
	Text   string
	Places []Place
}

// A Place is where a doubt holds. A part that is empty goes unsaid.
type Place struct {
	Side  string // a REF, a setup or a run
	Point string
}

func noRemarks() Remarks {
	return Remarks{Notes: []string{}, Warnings: []string{}}
}

func (r *Remarks) notef(format string, args ...any) {
	r.Notes = appendNew(r.Notes, fmt.Sprintf(format, args...))
}

// warnf adds an ordinary doubt.
func (r *Remarks) warnf(format string, args ...any) {
	r.Warnf(Ordinary, format, args...)
}

// Warnf adds a doubt that has no place.
func (r *Remarks) Warnf(rank Rank, format string, args ...any) {
	r.Warn(Doubt{Rank: rank, Text: fmt.Sprintf(format, args...)})
}

// Warn adds doubts. One with the text of an earlier one adds only its places.
func (r *Remarks) Warn(doubts ...Doubt) {
	if len(doubts) == 0 {
		return
	}
	r.Doubts = merged(slices.Concat(r.Ranked(), doubts))
	r.Warnings = lines(r.Doubts)
}

// Ranked returns a doubt for each warning, the most serious first. A warning
// that did not come through Warn, as one read from a file, is ordinary.
func (r *Remarks) Ranked() []Doubt {
	known := map[string]Doubt{}
	for _, doubt := range r.Doubts {
		known[doubt.String()] = doubt
	}
	var doubts []Doubt
	for _, warning := range r.Warnings {
		doubt, isKnown := known[warning]
		if !isKnown {
			doubt = Doubt{Text: warning}
		}
		doubts = append(doubts, doubt)
	}
	return merged(doubts)
}

// merged joins the doubts of one text, and sorts by rank.
func merged(doubts []Doubt) []Doubt {
	type placed struct {
		text string
		Place
	}
	var all []Doubt
	index := map[string]int{}
	seen := map[placed]bool{}
	for _, doubt := range doubts {
		i, isKnown := index[doubt.Text]
		if !isKnown {
			i = len(all)
			index[doubt.Text] = i
			all = append(all, Doubt{Rank: doubt.Rank, Text: doubt.Text})
		}
		all[i].Rank = max(all[i].Rank, doubt.Rank)
		for _, place := range doubt.places() {
			if !seen[placed{doubt.Text, place}] {
				seen[placed{doubt.Text, place}] = true
				all[i].Places = append(all[i].Places, place)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Doubt) int { return cmp.Compare(b.Rank, a.Rank) })
	return all
}

func lines(doubts []Doubt) []string {
	texts := make([]string, len(doubts))
	for i, doubt := range doubts {
		texts[i] = doubt.String()
	}
	return texts
}

func (d Doubt) places() []Place {
	if len(d.Places) == 0 {
		return []Place{{}}
	}
	return d.Places
}

// Of returns the doubt as one about a side, or about a side's part where it names one already.
func (d Doubt) Of(side string) Doubt {
	d.Places = slices.Clone(d.places())
	for i, place := range d.Places {
		d.Places[i].Side = side
		if place.Side != "" {
			d.Places[i].Side += ", " + place.Side
		}
	}
	return d
}

// String writes "A and B: text (c=1, c=8)" or, where the sides have it at
// different points, "text (A at c=1; B at c=8)".
func (d Doubt) String() string {
	var sides []string
	points := map[string][]string{}
	for _, place := range d.places() {
		if points[place.Side] == nil {
			sides = append(sides, place.Side)
		}
		points[place.Side] = append(points[place.Side], place.Point)
	}
	if slices.Contains(sides, "") { // then it holds whatever the side
		sides = []string{""}
	}
	shared := pointList(points[sides[0]])
	var each []string
	alike := true
	for _, side := range sides {
		own := pointList(points[side])
		alike = alike && own == shared
		each = append(each, strings.TrimSuffix(side+" at "+own, " at "))
	}
	if !alike {
		return fmt.Sprintf("%s (%s)", d.Text, few.Joined(each, 6, "; "))
	}
	text := d.Text
	if len(sides) == 2 {
		text = sides[0] + " and " + sides[1] + ": " + text
	} else if sides[0] != "" {
		text = some(sides) + ": " + text
	}
	if shared != "" {
		text += " (" + shared + ")"
	}
	return text
}

// pointList is empty where a doubt holds whatever the point.
func pointList(points []string) string {
	if slices.Contains(points, "") {
		return ""
	}
	return some(points)
}

// A digest gathers doubts point by point, to hand them to Warn at once.
type digest []Doubt

// addf adds an ordinary doubt.
func (d *digest) addf(point, format string, args ...any) {
	d.rankf(Ordinary, Place{Point: point}, format, args...)
}

func (d *digest) rankf(rank Rank, place Place, format string, args ...any) {
	*d = append(*d, Doubt{Rank: rank, Text: fmt.Sprintf(format, args...), Places: []Place{place}})
}

func (d *digest) lines() []string { return lines(merged(*d)) }
