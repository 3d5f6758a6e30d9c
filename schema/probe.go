package schema

// Values of Probe.Kind.
const (
	TextProse      = "prose"
	TextCode       = "code"
	TextArithmetic = "arithmetic"
	TextTurns      = "turns"
	TextShort      = "short" // a question with a one-word answer
	TextLong       = "long"
)

// Values of Probe.Pass.
const (
	PassScore   = "score"   // the server scores a fixed text, beside others
	PassRescore = "rescore" // it scores the text again, in another batch
	PassReply   = "reply"   // it replies greedily, beside the other replies
	PassWarm    = "warm"    // it replies again, with the prompt in its prefix cache
	PassCheck   = "check"   // it scores its own warm reply
)

// A Probe is what a server said of one token of the fidelity probe. The texts
// are perfdb's own, so no row holds anything of a user's.
type Probe struct {
	RunID        string    `json:"run_id" doc:"joins results, with launch_id"`
	LaunchID     string    `json:"launch_id" doc:"as in results"`
	Text         string    `json:"text" doc:"the name of one of perfdb's texts"`
	Kind         string    `json:"kind" doc:"prose, code, arithmetic, turns, long, or short for a question with a one-word answer"`
	Pass         string    `json:"pass" doc:"score or rescore, of a fixed text; reply or warm, for a greedy reply with a cold or a warm cache; check, where the server scores its warm reply"`
	Position     int       `json:"position" doc:"the token's place in the text or the reply, from 0"`
	TokenID      *int      `json:"token_id" doc:"the text's or the reply's token; negative for a hash of its text, where the server gives no ids; NULL in the only row of an empty or failed reply"`
	Logprob      *float64  `json:"logprob" doc:"its log probability, in nats"`
	TopTokenIDs  []int     `json:"top_token_ids" doc:"the likeliest tokens at this place, best first"`
	TopLogprobs  []float64 `json:"top_logprobs" doc:"their log probabilities"`
	PromptID     string    `json:"prompt_id" doc:"in the first row of a reply, a hash of its prompt's tokens; a chat template with a date changes it"`
	FinishReason string    `json:"finish_reason" doc:"in the last row of a reply: stop, length, …"`
	Error        string    `json:"error" doc:"why the request failed"`
}

// Answers sums up the fidelity probe of a row's launch. It is NULL without --fidelity.
type Answers struct {
	ProbeID             string   `json:"probe_id" doc:"a hash of the probe's texts and of how the server cut them into tokens; the losses of two launches compare only where it is the same"`
	ProbeLoss           *float64 `json:"probe_loss" unit:"nats" doc:"mean negative log probability of the short texts' tokens"`
	ProbeTurnsLoss      *float64 `json:"probe_turns_loss" unit:"nats" doc:"the same for the conversations alone"`
	ProbeLongLoss       *float64 `json:"probe_long_loss" unit:"nats" doc:"the same for the end of the long text"`
	ProbeBadReplies     *float64 `json:"probe_bad_replies" unit:"share" doc:"share of the greedy replies that were empty, failed, repeated a few tokens over and over, or were noise, 0 to 1; that of the conversations or the long context alone, where it is most of them"`
	ProbeEndlessReplies *float64 `json:"probe_endless_replies" unit:"share" doc:"share of the replies to questions with a short answer that did not end, 0 to 1"`
	ProbeSelfAgreement  *float64 `json:"probe_self_agreement" unit:"share" doc:"share of its replies' tokens that the server, scoring them afterwards, puts first or nearly so, 0 to 1; likewise"`
}
