package wire

// Habits are what a trial has shown of a server's streams, so that they can be
// timed without a count of tokens in each chunk. The zero value assumes nothing.
type Habits struct {
	// BlankTokens means that a chunk without text is a token, such as half a character.
	BlankTokens bool
	// SilentOpening means that a reply's first tokens give no text, as under a parser.
	SilentOpening bool
	// FirstTokens is how many tokens a first chunk holds, with any markers that a parser swallows.
	FirstTokens int
}

// HabitsOf reads the reply to a trial that asked for a few tokens and for running usage.
func HabitsOf(trial *Reply) Habits {
	return Habits{
		BlankTokens:   trial.RunningUsage && trial.Fillers == 0,
		SilentOpening: trial.Chunks == 1 && trial.Tokens() > 1 && trial.TextBytes < trial.Tokens(),
		FirstTokens:   trial.FirstTokens,
	}
}

// chunkCounts notices a server whose usage counts each chunk alone, where others
// count the reply so far.
type chunkCounts struct {
	chunks   int // that had text and a count, but for the one that finishes
	sum      int // of their counts
	last     int
	stalls   int // counts that were no higher than the one before
	closing  int // the count of the chunk that finishes
	inWindow int // chunks that came while the window was open
}

func (c *chunkCounts) add(e *event) {
	count := e.usage.Completion
	if len(e.finish) > 0 {
		c.closing = count
		return
	}
	if count <= c.last {
		c.stalls++
	}
	c.chunks++
	c.sum += count
	c.last = count
}

// settle makes such a reply one whose total came at its end.
func (c *chunkCounts) settle(r *Reply, asked int) {
	if c.stalls == 0 || 2*c.stalls < c.chunks-1 || c.sum > asked {
		return
	}
	if r.Usage.Completion < c.sum { // else a true total came too
		r.Usage.Completion = c.sum + c.closing
	}
	r.RunningUsage = false
	r.Counted = r.Chunks
	r.InWindow = c.inWindow
}
