package bisecting

import (
	"cmp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"perfdb/internal/judge/bisect"
	"perfdb/internal/judge/stats"
	"perfdb/schema"
)

// A Result is what a bisection has shown. A key that does not apply is null.
type Result struct {
	Verdict     bisect.Verdict `json:"verdict"`     // found, hidden, unconfirmed, no_drop, unsteady or unreadable
	Culprit     *string        `json:"culprit"`     // the first bad commit
	Parent      *string        `json:"parent"`      // the parent of the culprit, or of the first candidate
	Candidates  []string       `json:"candidates"`  // the commits among which the culprit is, oldest first
	Probability *float64       `json:"probability"` // the probability that it is among them
	Metric      string         `json:"metric"`      // the metric that was followed
	// The change is across the candidates where that is confirmed, and else between the ends.
	Change
	Whole    *Stretch  `json:"whole"`    // the change from the good end to the bad one
	Rest     []Stretch `json:"rest"`     // where else the metric changes
	Launches int       `json:"launches"` // the launches made
	Skipped  []string  `json:"skipped"`  // the commits that gave no reading
	Reason   *string   `json:"reason"`   // why an end gave no value
	Warnings []string  `json:"warnings"` // reasons to doubt the result
	StudyID  string    `json:"study_id"` // the id that its runs share

	history   History
	finding   bisect.Finding
	read      readings
	simulated bool
}

// A Change is in percent, with its 95% interval. A change from or to zero has none.
type Change struct {
	ChangePct *float64 `json:"change_pct"` // the change in percent; nil if it is from or to zero
	LowPct    *float64 `json:"low_pct"`    // the low end of its 95% interval
	HighPct   *float64 `json:"high_pct"`   // the high end
	// BrokenAnswers says how the answers are broken at one end. There is then no change in speed to state.
	BrokenAnswers string `json:"broken_answers,omitempty"`

	mended bool // that end is the first
}

// A Stretch is some commits and the change across them.
type Stretch struct {
	Good string `json:"good"` // the commit before the change
	Bad  string `json:"bad"`  // the commit after it
	Change
}

func (b *Bisection) result(read readings) Result {
	found := read.search.Finding()
	r := Result{
		Verdict: found.Verdict, Metric: read.metric.Name, Launches: read.used, StudyID: b.Study.ID(),
		Candidates: []string{}, Rest: []Stretch{}, Skipped: []string{}, Warnings: []string{},
		history: b.History, finding: found, read: read,
	}
	for _, launch := range read.launches {
		r.simulated = r.simulated || launch.Rows[0].Engine == schema.EngineSim
	}
	for _, commit := range found.Skipped {
		r.Skipped = append(r.Skipped, b.Commits[commit].ID)
		if why := read.whyFailed(commit); !strings.HasPrefix(why, "not measured") { // that was said as it happened
			r.Warnings = append(r.Warnings, b.Commits[commit].Short()+" was skipped: "+why)
		}
	}
	if found.Verdict == bisect.Unreadable {
		r.Reason = new(read.whyFailed(found.Last))
		return r
	}
	r.Whole = new(r.stretch(bisect.Part{To: len(b.Commits) - 1, Change: *found.Drop}))
	r.Change = r.Whole.Change
	if found.Verdict != bisect.NoDrop && found.Verdict != bisect.Unsteady {
		r.place()
	}
	return r
}

// place fills in where the drop is.
func (r *Result) place() {
	found, commits := r.finding, r.history.Commits
	r.Parent = &commits[found.Parent].ID
	r.Probability = &found.Probability
	for _, commit := range commits[found.Parent+1 : found.Last+1] {
		r.Candidates = append(r.Candidates, commit.ID)
	}
	if found.Verdict == bisect.Found {
		r.Culprit = &commits[found.Last].ID
	}
	if found.Step != nil {
		r.Change = r.stretch(bisect.Part{From: found.Parent, To: found.Last, Change: *found.Step}).Change
	}
	for _, part := range found.Rest {
		r.Rest = append(r.Rest, r.stretch(part))
	}
}

func (r *Result) stretch(part bisect.Part) Stretch {
	s := Stretch{Good: r.history.Commits[part.From].ID, Bad: r.history.Commits[part.To].ID}
	s.BrokenAnswers = cmp.Or(r.read.faultAt(part.To), r.read.faultAt(part.From))
	if s.BrokenAnswers != "" {
		s.mended = r.read.faultAt(part.To) == ""
		return s
	}
	before, after := r.read.valuesAt(part.From), r.read.valuesAt(part.To)
	if slices.Contains(before, 0) || slices.Contains(after, 0) {
		if level := stat.Mean(before, nil); level > 0 {
			s.ChangePct = new(100 * (stat.Mean(after, nil)/level - 1))
		}
		return s
	}
	low, high := part.Change.Interval()
	low, high = r.read.gain(low), r.read.gain(high)
	s.ChangePct = new(stats.Percent(r.read.gain(part.Change.Diff)))
	s.LowPct = new(stats.Percent(min(low, high)))
	s.HighPct = new(stats.Percent(max(low, high)))
	return s
}
