package runner

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"perfdb/runner/internal/api"
	"perfdb/runner/internal/prompt"
)

// A script is the user's side of one conversation.
type script struct {
	turns  []scriptTurn
	lead   int // turns that are played before the measurement
	prefix sharedPrefix
}

// A sharedPrefix is a beginning that other conversations have too.
type sharedPrefix struct{ id, tokens int }

type scriptTurn struct {
	messages []api.Message
	input    int // tokens that they add to the prompt; 0 if unknown
	output   int
	think    time.Duration // after the reply
}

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
func (g *generator) script(n int, at place) script {
	random := g.random(n)
	var s script
	if g.point.readsFile() {
		s = g.fileScript(n, at, random)
	} else {
		s = g.madeUpScript(at, random)
	}
	for i := range s.turns {
		s.turns[i].think = time.Duration(g.point.thinkTime().Draw(random)) * time.Millisecond
	}
	return s
}

func (g *generator) fileScript(n int, at place, random *rand.Rand) script {
	turns := g.dataset.dialogues[n%len(g.dataset.dialogues)]
	if !g.point.AllTurns {
		turns = turns[:min(len(turns), g.point.turns().Draw(random))]
	}
	turns = slices.Clone(turns)
	for i := range turns {
		turns[i].output = cmp.Or(g.point.output().Draw(random), turns[i].output)
	}
	opening := slices.Clone(turns[0].messages)
	heading := g.heading(n)
	opening[0].Text = append([][]byte{heading}, opening[0].Text...)
	turns[0].messages = opening
	return script{turns: turns, lead: at.behind(len(turns))}
}

// A reply of the lead-in is at most this long, and its turn's prompt makes up the rest.
// The history then has its full length, and takes seconds to build and not minutes.
const longestLeadReply = 64

func (g *generator) madeUpScript(at place, random *rand.Rand) script {
	p := g.point
	s := script{prefix: sharedPrefix{id: random.IntN(p.PrefixGroups), tokens: p.PrefixTokens}}
	s.turns = g.drawLengths(g.drawTurns(at, random), random)
	s.lead = at.behind(g.turnsThatFit(s.turns))
	for i := range s.turns {
		turn := &s.turns[i]
		if i < s.lead && turn.output > longestLeadReply {
			turn.input += turn.output - longestLeadReply
			turn.output = longestLeadReply
		}
		words := turn.input - g.dataset.template.turn
		if i == 0 {
			words = turn.input - p.PrefixTokens - g.dataset.overhead
		}
		if i == 0 && p.PrefixTokens > 0 {
			words -= g.dataset.template.system
			group := uint64(s.prefix.id)
			turn.messages = append(turn.messages, g.say(prompt.System, g.shared+group, group*7919, p.PrefixTokens))
		}
		turn.messages = append(turn.messages, g.say(prompt.User, g.markers.Add(1), random.Uint64(), words))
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
func (g *generator) drawLengths(count int, random *rand.Rand) []scriptTurn {
	p := g.point
	turns := make([]scriptTurn, count)
	for i := range turns {
		turns[i].input = p.input().Draw(random)
		turns[i].output = p.output().Draw(random)
	}
	first := &turns[0]
	first.input += p.PrefixTokens + p.context().Draw(random)
	if g.contextLimit > 0 {
		usual := p.PrefixTokens + p.context().Nominal() + p.input().Nominal()
		first.output = min(first.output, g.contextLimit-min(first.input, usual))
		first.input = min(first.input, g.contextLimit-first.output)
		if fit := g.turnsThatFit(turns); fit < count {
			turns = turns[:fit+1] // the one that fills the context ends the conversation
			turns[fit].input = min(turns[fit].input, g.contextLimit)
		}
	}
	return turns
}

func (g *generator) turnsThatFit(turns []scriptTurn) int {
	tokens := 0
	for i, turn := range turns {
		tokens += turn.input + turn.output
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
	file, err := prompt.ReadDialogues(d.name)
	if err != nil {
		return d.explain(err)
	}
	d.noteUnusable(file.Unusable, n)
	if !slices.ContainsFunc(file.Rows, func(row prompt.Dialogue) bool { return len(row.Turns) > 1 }) {
		n.add("%s: no conversation has a second turn", d.name)
	}
	d.fileHash = file.Hash
	for _, i := range plan.sample(d.datasetKey, len(file.Rows)) {
		row := file.Rows[i]
		var turns []scriptTurn
		for _, turn := range row.Turns {
			turns = append(turns, scriptTurn{messages: escape(turn.Messages), output: cmp.Or(turn.Output, fileOutput)})
		}
		d.dialogues = append(d.dialogues, turns)
		before, after := protocol.Messages(row.Turns[0].Messages)
		d.rows = append(d.rows, encodedRow{before: before, after: after, line: row.Line, output: turns[0].output})
	}
	return nil
}

// meanTurns is of the file's conversations, as far as a point plays them.
func (d *dataset) meanTurns(p Point) float64 {
	total := 0
	for _, turns := range d.dialogues {
		total += min(len(turns), cmp.Or(p.turns().Nominal(), len(turns)))
	}
	return float64(total) / float64(len(d.dialogues))
}

func escape(messages []prompt.Message) (escaped []api.Message) {
	for _, message := range messages {
		escaped = append(escaped, api.Message{Role: message.Role, Text: [][]byte{api.Escape(message.Content)}})
	}
	return escaped
}
