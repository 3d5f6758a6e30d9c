package runner

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"time"

	"perfdb/runner/internal/api"
	"perfdb/runner/internal/prompt"
	"perfdb/runner/internal/talk"
)

// A place says where a conversation stands when the measurement begins. The zero place is its start.
type place struct {
	underWay bool
	least    int     // turns behind it
	share    float64 // of its other turns, those behind it too
}

// behind is how many of so many turns are played already. It leaves one.
func (p place) behind(turns int) int {
	least := min(p.least, turns-1)
	return least + int(p.share*float64(turns-least))
}

// script returns conversation n, whose lengths depend on the seed and n alone.
func (g *generator) script(n int, at place) talk.Script {
	random := g.random(n)
	var s talk.Script
	if g.point.readsFile() {
		s = g.fileScript(n, at, random)
	} else {
		s = g.madeUpScript(at, random)
	}
	for i := range s.Turns {
		s.Turns[i].Think = time.Duration(g.point.thinkTime().Draw(random)) * time.Millisecond
	}
	return s
}

func (g *generator) fileScript(n int, at place, random *rand.Rand) talk.Script {
	row := g.dataset.rows.row(n)
	turns := row.turns
	if !g.point.AllTurns {
		turns = turns[:min(len(turns), g.point.turns().Draw(random))]
	}
	for i := range turns {
		turns[i].Output = cmp.Or(g.point.output().Draw(random), turns[i].Output)
	}
	opening := &turns[0].Messages[0]
	opening.Text = append([][]byte{g.heading(n)}, opening.Text...)
	return talk.Script{Turns: turns, Lead: at.behind(len(turns)), Tools: row.tools}
}

// A reply of the lead-in is at most this long, and its turn's prompt makes up the rest.
// The history then has its full length, and takes seconds to build and not minutes.
const longestLeadReply = 64

func (g *generator) madeUpScript(at place, random *rand.Rand) talk.Script {
	p := g.point
	s := talk.Script{Prefix: talk.Prefix{ID: random.IntN(p.PrefixGroups), Tokens: p.PrefixTokens}}
	s.Turns = g.drawLengths(g.drawTurns(at, random), random)
	s.Lead = at.behind(g.turnsThatFit(s.Turns))
	for i := range s.Turns {
		turn := &s.Turns[i]
		if i < s.Lead && turn.Output > longestLeadReply {
			turn.Input += turn.Output - longestLeadReply
			turn.Output = longestLeadReply
		}
		words := turn.Input - g.dataset.template.turn
		if i == 0 {
			words = turn.Input - p.PrefixTokens - g.dataset.overhead
		}
		if i == 0 && p.PrefixTokens > 0 {
			words -= g.dataset.template.system
			group := uint64(s.Prefix.ID)
			turn.Messages = append(turn.Messages, g.say(prompt.System, g.shared+group, group*7919, p.PrefixTokens))
		}
		turn.Messages = append(turn.Messages, g.say(prompt.User, g.markers.Add(1), random.Uint64(), words))
	}
	return s
}

func (g *generator) say(role string, marker, place uint64, tokens int) api.Message {
	span := prompt.Span{Marker: marker, Place: place, Tokens: max(g.dataset.units(tokens), 1)}
	return api.Message{Role: role, Text: g.dataset.corpus.Text(span)}
}

// drawTurns favours long conversations among those under way, since they last longer.
func (g *generator) drawTurns(at place, random *rand.Rand) (turns int) {
	candidates := 1
	if at.underWay {
		candidates = 16
	}
	total := 0
	for range candidates {
		candidate := min(g.point.turns().Draw(random), mostTurns)
		total += candidate
		if random.IntN(total) < candidate {
			turns = candidate
		}
	}
	return turns
}

// drawLengths trims the far tail of a distribution, so that the first turn fits the context.
func (g *generator) drawLengths(count int, random *rand.Rand) []talk.Turn {
	p := g.point
	turns := make([]talk.Turn, count)
	for i := range turns {
		turns[i].Input = p.input().Draw(random)
		turns[i].Output = p.output().Draw(random)
	}
	first := &turns[0]
	first.Input += p.PrefixTokens + p.context().Draw(random)
	if g.contextLimit > 0 {
		usual := p.PrefixTokens + p.context().Nominal() + p.input().Nominal()
		first.Output = min(first.Output, g.contextLimit-min(first.Input, usual))
		first.Input = min(first.Input, g.contextLimit-first.Output)
		if fit := g.turnsThatFit(turns); fit < count {
			turns = turns[:fit+1] // the one that fills the context ends the conversation
			turns[fit].Input = min(turns[fit].Input, g.contextLimit)
		}
	}
	return turns
}

func (g *generator) turnsThatFit(turns []talk.Turn) int {
	tokens := 0
	for i, turn := range turns {
		tokens += turn.Input + turn.Output
		if g.contextLimit > 0 && tokens > g.contextLimit {
			return i
		}
	}
	return len(turns)
}

// A template is the tokens that a server adds to a conversation, beyond a dataset's overhead.
type template struct {
	system int // for a system prompt; negative where that replaces a longer one of the model's
	turn   int // for a reply and the message after it
}

// calibrateTurns readies a built-in dataset for conversations.
func (p *prober) calibrateTurns(ctx context.Context, d *dataset) {
	longest := 0
	for _, point := range p.plan.points() {
		if point.datasetKey() == d.datasetKey {
			turn := point.context().Longest() + point.input().Longest() + point.output().Longest()
			longest = max(longest, point.PrefixTokens, turn)
		}
	}
	d.corpus.Grow(d.units(min(longest, cmp.Or(p.target.contextLimit, longest))) + shortInput)

	ctx, cancel := context.WithTimeout(ctx, p.plan.StallTimeout)
	defer cancel()
	count := func(messages ...api.Message) int {
		transcript := api.Transcript{Protocol: p.target.protocol}
		transcript.Add(messages...)
		tokens, _ := p.target.countTokens(ctx, transcript.Content()) // 0 is unknown
		return tokens
	}
	text := d.corpus.Text(prompt.Span{Tokens: probeInput})
	user := api.Message{Role: prompt.User, Text: text}
	d.template = template{turn: d.overhead}
	alone := count(user)
	if alone == 0 || d.estimated {
		return
	}
	if tokens := count(api.Message{Role: prompt.System, Text: text}, user); tokens > 0 {
		d.template.system = tokens - alone - probeInput
	}
	if tokens := count(user, api.Message{Role: prompt.Assistant, Text: text[1:]}, user); tokens > 0 {
		d.template.turn = tokens - alone - 2*probeInput
	}
}

// readDialogues is readFile for conversations. Their first turns are the dataset's rows, which must fit the context.
func (d *dataset) readDialogues(plan Plan, protocol api.Protocol, n *notes) error {
	file, err := prompt.OpenDialogues(d.name, protocol.TakesTools())
	if err != nil {
		return d.explain(err)
	}
	defer file.Close()
	hasSecondTurn := false
	see := func(row prompt.Dialogue) { hasSecondTurn = hasSecondTurn || len(row.Turns) > 1 }
	keep := func(row prompt.Dialogue) error { return d.addDialogue(protocol, row) }
	if err := takeSample(d, plan, file, see, keep, n); err != nil {
		return err
	}
	if !hasSecondTurn {
		n.add("%s: no conversation has a second turn", d.name)
	}
	return nil
}

func (d *dataset) addDialogue(protocol api.Protocol, row prompt.Dialogue) error {
	var turns []talk.Turn
	for _, turn := range row.Turns {
		if err := d.admitMedia(protocol, turn.Messages); err != nil {
			return err
		}
		turns = append(turns, talk.Turn{Messages: api.Encode(turn.Messages), Output: cmp.Or(turn.Output, fileOutput)})
	}
	first := prompt.Row{Line: row.Line, Messages: row.Turns[0].Messages, Output: row.Turns[0].Output, Tools: row.Tools}
	return d.addRow(protocol, first, turns)
}

// meanTurns is of the file's conversations, as far as a point plays them.
func (d *dataset) meanTurns(p Point) float64 {
	total := 0
	most := cmp.Or(p.turns().Nominal(), math.MaxInt)
	for _, entry := range d.rows.index {
		total += min(int(entry.turns), most)
	}
	return float64(total) / float64(d.rows.count())
}
