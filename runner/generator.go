package runner

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"perfdb/internal/plan/length"
	"perfdb/runner/internal/api"
	"perfdb/runner/internal/load"
	"perfdb/runner/internal/prompt"
)

// A generator makes one point's requests. It is safe for concurrent use.
type generator struct {
	point        Point
	seed         uint64
	dataset      *dataset
	encoder      api.Encoder
	contextLimit int // 0 if unknown
	markers      *atomic.Uint64
	shared       uint64 // the first marker of the prompts or prefixes that requests share
}

func newGenerator(point Point, seed uint64, d *dataset, t *target) *generator {
	reserved := uint64(max(point.PrefixGroups, point.Concurrency))
	return &generator{
		point: point, seed: seed, dataset: d,
		encoder: t.encoder, contextLimit: t.contextLimit, markers: &t.markers,
		shared: t.markers.Add(reserved) - reserved + 1,
	}
}

// random depends on the seed and the index alone, so that neither the order in
// which streams finish nor the point changes a request's lengths.
func (g *generator) random(index int) *rand.Rand {
	const spread = 0x9e3779b97f4a7c15
	return rand.New(rand.NewPCG(g.seed*spread+1, uint64(index+1)*spread))
}

// unique returns a request whose prompt no other has had, past any shared prefix.
func (g *generator) unique(index int) load.Request {
	random := g.random(index)
	input := g.point.input().Draw(random)
	output := g.point.output().Draw(random)
	if g.dataset.rows.count() > 0 {
		row := g.dataset.rows.row(index)
		output = cmp.Or(output, row.output)
		content := row.content(g.heading(index))
		return load.Request{Body: g.encoder.Body(content, output), Output: output, Private: content}
	}
	if g.contextLimit > 0 {
		output = min(output, g.contextLimit-min(input, g.point.input().Nominal(), g.contextLimit-1))
		input = min(input, g.contextLimit-output)
	}
	group := uint64(random.IntN(g.point.PrefixGroups))
	prefixTokens := min(g.point.PrefixTokens, input-g.dataset.overhead-1)
	prefix := prompt.Span{Marker: g.shared + group, Place: group * 7919, Tokens: g.dataset.units(prefixTokens)}
	return g.compose(prefix, prompt.Span{Marker: g.markers.Add(1), Place: random.Uint64()}, input, output)
}

// size is how large a request of unique is beside the nominal one, by those of its lengths that are drawn.
func (g *generator) size(index int) float64 {
	drawn := slices.DeleteFunc([]length.Length{g.point.input(), g.point.output()}, func(l length.Length) bool {
		return !l.Varies()
	})
	if len(drawn) == 0 {
		return 1
	}
	random, sum := g.random(index), 0.0
	for _, l := range drawn {
		sum += float64(l.Draw(random)) / float64(l.Nominal())
	}
	return sum / float64(len(drawn))
}

// repeated returns the same prompt whenever it is given the same number.
func (g *generator) repeated(number, output int) load.Request {
	span := prompt.Span{Marker: g.shared + uint64(number), Place: g.random(number).Uint64()}
	return g.compose(prompt.Span{}, span, g.point.input().Nominal(), output)
}

// The lengths of a request that only warms the server, or checks that it answers.
const shortInput, shortOutput = 16, 4

func (g *generator) short(int) load.Request { return g.brief(shortOutput) }

// brief returns a request with a short prompt.
func (g *generator) brief(output int) load.Request {
	body := g.body(output, prompt.Span{Marker: g.markers.Add(1), Tokens: shortInput})
	return load.Request{Body: body, Output: output}
}

// compose gives rest whatever of input the prefix and the template leave.
func (g *generator) compose(prefix, rest prompt.Span, input, output int) load.Request {
	rest.Tokens = max(g.dataset.units(input-g.dataset.overhead)-max(prefix.Tokens, 0), 1)
	return load.Request{Body: g.body(output, prefix, rest), Input: input, Output: output}
}

func (g *generator) body(output int, spans ...prompt.Span) [][]byte {
	return g.encoder.Body(g.encoder.Prompt(g.dataset.corpus.Prompt(spans...)), output)
}
