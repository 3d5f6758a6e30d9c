package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"

	"perfdb/internal/judge"
	"perfdb/internal/output/view"
	"perfdb/internal/test/testbed"
	"perfdb/schema"
)

// elements returns the text of each element of a page that has a tag, with a space around every word.
func (d dashboard) elements(target, tag string) (texts []string) {
	d.Helper()
	tree, _ := html.Parse(strings.NewReader(d.page(200, target))) // it takes anything
	for element := range tree.Descendants() {
		if element.Type != html.ElementNode || element.Data != tag {
			continue
		}
		var words []string
		for node := range element.Descendants() {
			if node.Type == html.TextNode {
				words = append(words, strings.Fields(node.Data)...)
			}
		}
		texts = append(texts, " "+strings.Join(words, " ")+" ")
	}
	return texts
}

// wantOne fails unless one of the texts has all the parts.
func (d dashboard) wantOne(texts []string, parts ...string) {
	d.Helper()
	hasAll := func(text string) bool {
		return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
	}
	if !slices.ContainsFunc(texts, hasAll) {
		d.Fatalf("the command has %q, and the page\n%.2000s", parts, strings.Join(texts, "\n"))
	}
}

func word(text string) string { return " " + text + " " }

func answerOf[T any](d dashboard, args ...string) (answer T) {
	d.Helper()
	if err := json.Unmarshal([]byte(d.command(append(args, "--json")...)), &answer); err != nil {
		d.Fatalf("%q: %v", args, err)
	}
	return answer
}

// randomStories starts with two that can be compared.
func randomStories(random *rand.Rand) []testbed.Story {
	stories := testbed.Team(20)
	for i := range stories {
		s := &stories[i]
		s.Nights, s.Idle = 1+random.IntN(24), random.IntN(2)*random.IntN(8)
		s.Drop, s.Dropped = 0.4*random.Float64()-0.1, random.IntN(s.Nights)
		s.Accepted, s.Broken = random.IntN(4) == 0, 0
		if i >= 2 {
			s.Broken = random.IntN(4) / 3 * random.IntN(s.Nights)
		}
	}
	return stories
}

func TestPagesAgreeWithTheirCommands(t *testing.T) {
	if !fullDrills() {
		t.Skip("PERFDB_DRILLS is not set")
	}
	t.Parallel()
	for seed := range uint64(5) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 1))
			stories := randomStories(random)
			d := startDashboard(t, 0)
			if err := testbed.Tell(d.dir, seed, time.Now().Add(-time.Hour), stories...); err != nil {
				t.Fatal(err)
			}
			name := stories[random.IntN(len(stories))].Name
			d.agreesOnStatus()
			d.agreesOnRuns(name)
			d.agreesOnRun(name + "~0")
			d.agreesOnComparison(stories[0].Name, stories[1].Name)
			d.agreesOnHistory(name)
			d.agreesOnSQL("select name, count(*) n, avg(output_tok_s)::int speed from results group by all order by 1")
		})
	}
}

func (d dashboard) agreesOnStatus() {
	statuses := answerOf[[]judge.Status](d, "status", "--max-age", "3d")
	cards := d.elements("/status?max-age=3d", "article")
	if len(cards) != len(statuses) {
		d.Fatalf("the page has %d series, and the command %d", len(cards), len(statuses))
	}
	for i, s := range statuses {
		parts := []string{word(string(s.State) + " " + s.Name)}
		if s.ChangePct != nil {
			parts = append(parts, word(view.Percent(*s.ChangePct)), s.BisectCommand)
		}
		if s.CommitRange != nil {
			parts = append(parts, word(*s.CommitRange), "first bad "+view.ShortID(*s.FirstBadRunID), "last good "+view.ShortID(*s.LastGoodRunID))
		}
		if s.State.Fails() {
			check := answerOf[judge.Check](d, "check", s.RunID, "--against", s.Name)
			at := slices.IndexFunc(check.Rows, func(row judge.CheckRow) bool { return row.Metric == *s.Metric && row.Label() == *s.Workload })
			parts = append(parts, check.AcceptCommand, word(view.Optional(check.Rows[at].Value)), word(view.Number(check.Rows[at].Bound.Value())))
		}
		d.wantOne(cards[i:i+1], parts...)
	}
}

func (d dashboard) agreesOnRuns(name string) {
	runs := answerOf[[]struct {
		RunID string  `json:"run_id"`
		Peak  float64 `json:"max_output_tok_s"`
	}](d, "list", name)
	rows := d.elements("/?name="+name, "tr")[1:]
	if len(rows) < len(runs) || len(runs) == 0 {
		d.Fatalf("the page has %d runs, and the command %d", len(rows), len(runs))
	}
	for i, run := range runs {
		d.wantOne(rows[i:i+1], word(view.ShortID(run.RunID)), word(view.Number(run.Peak)))
	}
}

func (d dashboard) agreesOnRun(ref string) {
	points := answerOf[[]schema.Result](d, "show", ref)
	rows := d.elements("/runs/"+view.ShortID(points[0].RunID), "tr")
	for _, p := range points {
		if p.Status == schema.StatusOK {
			d.wantOne(rows, word(p.Label()), word(view.Optional(p.OutputTokS)), word(view.Millis(p.TTFTP99)))
		} else {
			d.wantOne(rows, word(p.Label()), p.Status)
		}
	}
}

func (d dashboard) agreesOnComparison(a, b string) {
	c := answerOf[judge.Comparison](d, "compare", a, b)
	target := "/compare?ref=" + a + "&ref=" + b
	rows := d.elements(target, "tr")
	for _, row := range c.Rows {
		d.wantOne(rows, view.Optional(row.Reference), view.Optional(row.Candidate), view.OptionalPercent(row.ChangePct),
			strings.TrimSuffix(view.OptionalPercent(row.LowPct), "%"), view.OptionalPercent(row.HighPct), string(row.Verdict))
	}
	d.page(200, target, c.Summary[0])

	// The ticks of those runs give the same, with the older side as the reference.
	ticked := d.elements("/compare?run="+c.Sides[0].RunIDs[0]+"&run="+c.Sides[1].RunIDs[0], "tr")
	if !slices.Equal(ticked, rows) && !slices.Equal(ticked, d.elements("/compare?ref="+b+"&ref="+a, "tr")) {
		d.Errorf("the ticked runs of %s and %s have other tables than those names", a, b)
	}
}

func (d dashboard) agreesOnHistory(name string) {
	h := answerOf[judge.History](d, "history", name)
	target := "/history?ref=" + name
	rows, tips := d.elements(target, "tr"), d.elements(target, "title")
	for _, change := range h.Changes {
		d.wantOne(rows, view.ShortID(change.RunID), change.Label(), view.Percent(change.ChangePct), string(change.Verdict))
	}
	for _, series := range h.Series {
		for _, point := range series.Points {
			d.wantOne(tips, view.Number(point.Value), "run "+view.ShortID(point.RunID))
		}
	}
	page, printed := d.page(200, target), d.command("history", name)
	for _, sentence := range []string{"the gate:", "will tell whether that lasts", "a single spike"} {
		if strings.Contains(page, sentence) != strings.Contains(strings.Join(strings.Fields(printed), " "), sentence) {
			d.Errorf("only one of the page and the command says %q:\n%s", sentence, printed)
		}
	}
	if strings.Contains(page, "No lasting change") != (len(h.Changes) == 0) {
		d.Errorf("the page is wrong about %d lasting changes", len(h.Changes))
	}
}

func (d dashboard) agreesOnSQL(query string) {
	want := d.command("sql", query, "--format", "csv")
	if got := d.page(200, "/sql.csv?q="+url.QueryEscape(query)); got != want {
		d.Errorf("the download is\n%s\nand the command prints\n%s", got, want)
	}
	rows := d.elements("/sql?q="+url.QueryEscape(query), "tr")
	for i, record := range strings.Fields(want) {
		d.wantOne([]string{strings.ReplaceAll(rows[i], ",", "")}, word(strings.ReplaceAll(record, ",", " ")))
	}
}
