package runner

import (
	"cmp"
	"math/rand/v2"

	"perfdb/runner/internal/prompt"
)

// A request is a body and the lengths that it aims at. An input of 0 is unknown.
type request struct {
	body          [][]byte
	input, output int
}

// A generator makes one point's requests. It is safe for concurrent use.
type generator struct {
	*Runner
	point  Point
	source *source
	writer format
	shared uint64 // the first marker of the prompts or prefixes that requests share
}

func (r *Runner) generator(point Point) *generator {
	g := &generator{Runner: r, point: point, source: r.sources[point.Dataset], writer: r.format(r.dialect)}
	reserved := uint64(max(point.PrefixGroups, point.Concurrency))
	g.shared = r.markers.Add(reserved) - reserved + 1
	return g
}

// random depends on the seed and the index alone, so that neither the order in
// which streams finish nor the point changes a request's lengths.
func (g *generator) random(index int) *rand.Rand {
	const spread = 0x9e3779b97f4a7c15
	return rand.New(rand.NewPCG(g.plan.Seed*spread+1, uint64(index+1)*spread))
}

// unique returns a request whose prompt no other has had, past any shared prefix.
func (g *generator) unique(index int) request {
	random, marker := g.random(index), g.markers.Add(1)
	input, output := g.point.Input.draw(random), g.point.Output.draw(random)
	if rows := g.source.rows; rows != nil {
		row := rows[index%len(rows)]
		output = cmp.Or(output, row.output)
		return request{body: g.writer.body([][]byte{row.before, g.source.corpus.Heading(marker), row.after}, output), output: output}
	}
	if g.contextLimit > 0 {
		output = min(output, g.contextLimit-min(input, g.point.Input.nominal(), g.contextLimit-1))
		input = min(input, g.contextLimit-output)
	}
	group := uint64(random.IntN(g.point.PrefixGroups))
	prefix := prompt.Span{Marker: g.shared + group, Place: group * 7919, Tokens: g.source.units(min(g.point.PrefixTokens, input-g.source.overhead-1))}
	return g.compose(prefix, prompt.Span{Marker: marker, Place: random.Uint64()}, input, output)
}

// repeated returns the same prompt whenever it is given the same number.
func (g *generator) repeated(number, output int) request {
	span := prompt.Span{Marker: g.shared + uint64(number), Place: g.random(number).Uint64()}
	return g.compose(prompt.Span{}, span, g.point.Input.nominal(), output)
}

// The lengths of a request that only wakes the server.
const shortInput, shortOutput = 16, 4

func (g *generator) short(int) request {
	content := g.writer.content(g.source.corpus.Prompt(prompt.Span{Marker: g.markers.Add(1), Tokens: shortInput}))
	return request{body: g.writer.body(content, shortOutput), output: shortOutput}
}

// compose gives rest whatever of input the prefix and the template leave.
func (g *generator) compose(prefix, rest prompt.Span, input, output int) request {
	rest.Tokens = max(g.source.units(input-g.source.overhead)-max(prefix.Tokens, 0), 1)
	return request{body: g.writer.body(g.writer.content(g.source.corpus.Prompt(prefix, rest)), output), input: input, output: output}
}
