package web

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"perfdb/internal/app/judging"
	"perfdb/internal/judge"
	"perfdb/internal/output/view"
	"perfdb/internal/warehouse"
)

// Where more series than this fail, their details are folded, to leave the list readable at a glance.
const mostUnfolded = 4

// A board is the status page.
type board struct {
	Ref, MaxAge string
	Headline    string
	Worst       judge.State // "" where there is no series
	Tallies     []tally
	Series      []seriesCard
	Checked     time.Time
	IsEmpty     bool // the warehouse has no run
}

// A tally counts the series in one state. Its link keeps only those or, if they are chosen, all again.
type tally struct {
	State  judge.State
	Count  int
	Link   string
	Chosen bool
}

var worstFirst = []judge.State{judge.StateBroken, judge.StateRegressed, judge.StateStale, judge.StateNew, judge.StateOK}

func (s *server) status(r *http.Request, p *page) error {
	b := &board{Ref: strings.TrimSpace(p.Param("ref")), MaxAge: strings.TrimSpace(p.Param("max-age")), Checked: s.Now()}
	p.Title = "Status"
	p.Tab = "⚠ No status"
	p.Data = b
	options := judge.StatusOptions{Now: b.Checked}
	p.Command = command("status", b.Ref)
	if b.MaxAge != "" {
		var err error
		options.MaxAge, err = judging.ParseAge(b.MaxAge)
		if err != nil {
			return fmt.Errorf("the age %q: %w", b.MaxAge, err)
		}
		p.Command = command("status", b.Ref, "--max-age", b.MaxAge)
	}
	chosen := judge.State(p.Param("state"))
	if chosen != "" && !slices.Contains(worstFirst, chosen) {
		return fmt.Errorf("%q is no state; choose broken, regressed, stale, new or ok", chosen)
	}
	statuses, err := judging.Status(r.Context(), s.warehouse, b.Ref, options)
	if errors.Is(err, judging.ErrNoSeries) {
		_, runs, listErr := s.warehouse.List(r.Context(), "", warehouse.Page{Limit: 1})
		if runs == 0 {
			b.IsEmpty = true
			p.Tab = "No runs yet"
			return listErr
		}
	}
	if err != nil {
		return err
	}
	b.summarize(statuses, chosen, p)
	isFew := len(statuses) <= mostUnfolded || !statuses[mostUnfolded].State.Fails()
	for i := range statuses {
		if chosen == "" || statuses[i].State == chosen {
			card := newSeriesCard(&statuses[i], b.Checked)
			card.Unfolded = isFew
			b.Series = append(b.Series, card)
		}
	}
	p.Tab = view.StateMark(b.Worst).Text + " " + b.Headline
	p.ShowStatuses(statuses)
	return nil
}

// summarize counts statuses, which are worst first.
func (b *board) summarize(statuses []judge.Status, chosen judge.State, p *page) {
	counts := map[judge.State]int{}
	for i := range statuses {
		counts[statuses[i].State]++
	}
	var troubles, others []string
	for _, state := range worstFirst {
		t := tally{State: state, Count: counts[state], Link: p.With("state", string(state)), Chosen: state == chosen}
		if t.Chosen {
			t.Link = p.With("state", "")
		}
		b.Tallies = append(b.Tallies, t)
		switch words := fmt.Sprint(view.OptionalInt(&t.Count), " ", state); {
		case t.Count == 0:
		case state == judge.StateOK || state == judge.StateNew:
			others = slices.Insert(others, 0, words)
		default:
			troubles = append(troubles, words)
		}
	}
	b.Worst = statuses[0].State
	b.Headline = strings.Join(troubles, ", ")
	if len(troubles) > 0 {
		return
	}
	b.Headline = strings.Join(others, ", ")
	if counts[judge.StateOK] > 0 { // a newcomer is no trouble
		b.Worst = judge.StateOK
	}
}

// Total is how many series there are, shown or not.
func (b *board) Total() (total int) {
	for _, t := range b.Tallies {
		total += t.Count
	}
	return total
}
