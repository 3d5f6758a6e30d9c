package schema

import "slices"

// SummarizeProbe sums up the rows of one launch, which are in their stored order.
func SummarizeProbe(rows []Probe) Answers {
	var losses, bad, disowned, endless shares
	var cuts []any
	for _, text := range SplitProbe(rows) {
		first, last := text[0], text[len(text)-1]
		part := partOf(first.Kind)
		switch {
		case first.Pass == PassScore && first.Error == "":
			losses.add(part, loss(text), len(text))
			if part != longPart { // a server with a short context has the same id
				cuts = append(cuts, first.Text, len(text))
			}
		case first.Pass == PassCheck && first.Error == "":
			disowned.add(part, farFromFirst(text), len(text))
		case first.Pass == PassReply, first.Pass == PassWarm:
			bad.add(part, oneIf(first.TokenID == nil || repeats(text) || babbles(text)), 1)
			if first.Kind == TextShort {
				endless.add(part, oneIf(last.FinishReason == "length"), 1)
			}
		}
	}
	answers := Answers{
		ProbeLoss:           losses.of(singlePart, turnsPart),
		ProbeTurnsLoss:      losses.of(turnsPart),
		ProbeLongLoss:       losses.of(longPart),
		ProbeBadReplies:     bad.overall(),
		ProbeEndlessReplies: endless.overall(),
	}
	if len(cuts) > 0 {
		answers.ProbeID = HashID(cuts...)
	}
	if share := disowned.overall(); share != nil {
		answers.ProbeSelfAgreement = new(1 - *share)
	}
	return answers
}

// SplitProbe cuts rows that are in their stored order into one slice for each text of each pass.
func SplitProbe(rows []Probe) [][]Probe {
	var texts [][]Probe
	start := 0
	for i := 1; i <= len(rows); i++ {
		if i == len(rows) || rows[i].Position != rows[i-1].Position+1 {
			texts = append(texts, rows[start:i])
			start = i
		}
	}
	return texts
}

// Some faults show only with several turns, or only in a long context.
const (
	singlePart = iota
	turnsPart
	longPart
)

func partOf(kind string) int {
	switch kind {
	case TextTurns:
		return turnsPart
	case TextLong:
		return longPart
	}
	return singlePart
}

// shares holds a sum and its count for each part.
type shares [longPart + 1]struct {
	sum   float64
	count int
}

func (s *shares) add(part int, sum float64, count int) {
	s[part].sum += sum
	s[part].count += count
}

func (s *shares) of(parts ...int) *float64 {
	sum, count := 0.0, 0
	for _, part := range parts {
		sum += s[part].sum
		count += s[part].count
	}
	if count == 0 {
		return nil
	}
	return new(sum / float64(count))
}

// overall is the share in all parts, or that in one part where it is most of it.
func (s *shares) overall() *float64 {
	all := s.of(singlePart, turnsPart, longPart)
	for part := range s {
		if share := s.of(part); share != nil && *share > 0.5 && *share > *all {
			all = share
		}
	}
	return all
}

// leastLogprob caps what one token adds to a loss, so that a single zero probability does not decide it.
const leastLogprob = -20

func loss(text []Probe) float64 {
	sum := 0.0
	for _, row := range text {
		if row.Logprob != nil {
			sum -= max(*row.Logprob, leastLogprob)
		}
	}
	return sum
}

// farFromFirst counts the tokens that lie further below the first choice than noise could put them.
func farFromFirst(text []Probe) float64 {
	const nats = 1
	count := 0.0
	for _, row := range text {
		count += oneIf(row.Logprob != nil && len(row.TopLogprobs) > 0 && row.TopLogprobs[0]-*row.Logprob > nats)
	}
	return count
}

// repeats reports whether a reply ends in a long run of a very few tokens.
func repeats(text []Probe) bool {
	const end, mostDistinct = 24, 6
	if len(text) < end {
		return false
	}
	var ids []int
	for _, row := range text[len(text)-end:] {
		if row.TokenID != nil {
			ids = append(ids, *row.TokenID)
		}
	}
	slices.Sort(ids)
	return len(slices.Compact(ids)) <= mostDistinct
}

// babbles reports whether a greedy reply's own tokens are as unlikely as a flat distribution leaves them.
// A sound model's are near 1 nat.
func babbles(text []Probe) bool {
	const nats = 4
	return loss(text) > nats*float64(len(text))
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
