package tuner

import (
	"slices"
	"strings"

	"perfdb/schema"
)

// tries is how many launches in a row the reference may fail before it is given up.
const tries = 2

// A pair is a final launch of the challenger, and the launch of the reference that one
// process made next. Only pairs give the gain, so that drift cannot pose as one.
type pair struct{ challenger, reference Launch }

// final returns the next final launch. How many pairs there are never depends on what
// they read. The challenger goes first, since another takes its place if it fails.
func (p Problem) final(h history, wanted int) (setup Setup, more bool) {
	challenger, reference := p.challenger(h), p.Reference()
	fresh := h.sinceSearch()
	switch {
	case challenger == nil:
		return reference, len(h.of(reference)) == 0
	case p.neverWorks(h) || h.by(p.Process).of(reference).keepsFailing(): // there is no gain to measure
		return challenger, len(fresh.of(challenger)) < min(wanted, 2)
	case p.awaitsReference(fresh, challenger):
		return reference, true
	}
	hasRoom := p.Budget-len(h) >= 2 || len(p.useful(h.of(reference))) == 0
	return challenger, hasRoom && len(p.pairs(fresh, challenger)) < wanted
}

// neverWorks reports whether the reference has had its tries, and delivered nothing.
func (p Problem) neverWorks(h history) bool {
	own := h.of(p.Reference())
	return len(own) >= tries && len(p.useful(own)) == 0
}

func (h history) keepsFailing() bool {
	return len(h) >= tries && len(h[len(h)-tries:].served()) == 0
}

// awaitsReference reports whether this process has begun a pair.
func (p Problem) awaitsReference(fresh history, challenger Setup) bool {
	served := fresh.by(p.Process).served()
	return len(served) > 0 && served[len(served)-1].Setup.is(challenger)
}

// pairs returns a challenger's pairs, oldest first. A launch that failed is in none.
func (p Problem) pairs(h history, challenger Setup) []pair {
	var pairs []pair
	before := map[string]Launch{} // by process
	for _, launch := range h.served() {
		first := before[launch.process]
		before[launch.process] = launch
		areFinal := first.Stage == schema.StageFinal && launch.Stage == schema.StageFinal
		if areFinal && first.Setup.is(challenger) && launch.Setup.is(p.Reference()) {
			pairs = append(pairs, pair{challenger: first, reference: launch})
		}
	}
	return pairs
}

// counted returns the pairs that give the gain: the newest process's, and where those
// are too few, earlier ones on the same model, hardware and version. So a tuning that
// two machines each finished is judged as the later one judged it.
func (p Problem) counted(h history) []pair {
	challenger := p.challenger(h)
	if challenger == nil {
		return nil
	}
	all := p.pairs(h, challenger)
	if len(all) == 0 {
		return nil
	}
	newest := all[len(all)-1].reference
	isEarlier := func(other pair) bool { return other.reference.process != newest.process }
	counted := slices.DeleteFunc(slices.Clone(all), isEarlier)
	wanted := p.Split().Final / 2
	for _, other := range slices.Backward(all) {
		isAlike := other.reference.Rows[0].SetupID == newest.Rows[0].SetupID
		if len(counted) < wanted && isEarlier(other) && isAlike {
			counted = slices.Insert(counted, 0, other)
		}
	}
	return counted
}

// Finalists returns the launches that give the gain, the reference's and then the
// challenger's, each under a REF that selects just those. It is nil where there is no pair.
func (p Problem) Finalists(launches []Launch) []schema.Selection {
	var reference, challenger history
	for _, counted := range p.counted(launches) {
		reference = append(reference, counted.reference)
		challenger = append(challenger, counted.challenger)
	}
	if len(reference) == 0 {
		return nil
	}
	changed := challenger[0].Setup
	return []schema.Selection{p.selection(reference, changed), p.selection(challenger, changed)}
}

// selection names the flags that the challenger changes, for a reader, and the runs by their ids.
func (p Problem) selection(own history, challenger Setup) schema.Selection {
	const idLength = 8
	var side schema.Selection
	for f, flag := range p.Flags {
		if challenger[f] != 0 {
			side.Ref += "tags." + flag.Name + "=" + flag.Values[own[0].Setup[f]] + ","
		}
	}
	var ids []string
	for _, launch := range own {
		id := launch.Rows[0].RunID
		ids = append(ids, id[:min(len(id), idLength)])
		side.Rows = append(side.Rows, launch.Rows...)
	}
	side.Ref += "run_id=" + strings.Join(ids, "|")
	return side
}
