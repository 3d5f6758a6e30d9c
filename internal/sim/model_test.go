package sim

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

const (
	prose = "The harbour master walked along the quay each morning, counting the boats that had come in overnight. "
	code  = "func sum(values []int) (total int) {\n\tfor _, v := range values {\n\t\ttotal += v\n\t}\n\treturn total\n}\n"
)

func passOf(answers Answers) *pass {
	if answers.Noise == nil {
		answers.Noise = new(0.0)
	}
	return newModel("m", usualTokenizer, answers).newPass()
}

func scoreText(answers Answers, text string) []position {
	return passOf(answers).score(usualTokenizer.encode(text))[1:]
}

func meanLoss(positions []position) (loss float64) {
	for _, p := range positions {
		loss -= p.logprob / float64(len(positions))
	}
	return loss
}

func within(t *testing.T, what string, got, low, high float64) {
	t.Helper()
	if !(low <= got && got <= high) {
		t.Errorf("%s is %g, want %g to %g", what, got, low, high)
	}
}

// divergence returns the mean KL divergence, and the share of first choices that differ.
func divergence(reference, other []position) (kl, changed float64) {
	for i, p := range reference {
		restP, restQ := 1.0, 1.0
		for _, c := range p.choices {
			q := other[i].choices[slices.IndexFunc(other[i].choices, func(o choice) bool { return o.token == c.token })]
			kl += math.Exp(c.logprob) * (c.logprob - q.logprob)
			restP -= math.Exp(c.logprob)
			restQ -= math.Exp(q.logprob)
		}
		kl += restP * math.Log(restP/restQ)
		if p.choices[0].token != other[i].choices[0].token {
			changed++
		}
	}
	return kl / float64(len(reference)), changed / float64(len(reference))
}

func TestOrdinaryTextScoresAsUnderARealModel(t *testing.T) {
	for _, text := range []string{prose, code} {
		text = strings.Repeat(text, 10)
		within(t, "the sound model's loss", meanLoss(scoreText(Answers{}, text)), 2, 3)
		within(t, "the loss of random weights", meanLoss(scoreText(Answers{Break: Random}, text)), 10, 11)
	}
}

func TestShiftHasItsSize(t *testing.T) {
	text := strings.Repeat(prose+code, 20)
	sound := scoreText(Answers{}, text)
	for _, shift := range []float64{0.001, 0.01, 0.3} {
		kl, _ := divergence(sound, scoreText(Answers{Shift: shift}, text))
		within(t, "KL over the shift", kl/shift, 0.85, 1.15)
	}
	shifted := scoreText(Answers{Shift: 0.01}, text)
	_, changed := divergence(sound, shifted)
	within(t, "the share of first choices changed", changed, 0.02, 0.08)

	kl, _ := divergence(shifted, scoreText(Answers{Shift: 0.01}, text))
	equal(t, "KL between launches without noise", kl, 0)
	kl, _ = divergence(sound, scoreText(Config{}.WithDefaults().Answers, text))
	within(t, "KL of the default noise", kl, 0.7e-5, 1.3e-5)
}

func chatOf(turns ...string) []int {
	var messages []message
	for i, turn := range turns {
		messages = append(messages, message{Role: []string{"user", "assistant"}[i%2], Content: content(turn)})
	}
	return usualTokenizer.encode(chatTemplate(messages))
}

func replyTo(answers Answers, prompt []int) *modelReply {
	return passOf(answers).reply(&Request{Prompt: prompt, MaxTokens: 64}, &requestBody{}, Dialect{}, false)
}

func TestRepliesScoreAsTheyWereGenerated(t *testing.T) {
	seen := map[string]bool{}
	for i := range 20 {
		question := fmt.Sprintf("What follows %d?", i)
		prompt := chatOf(question)
		reply := replyTo(Answers{Shift: 0.01}, prompt)
		seen[reply.text()] = true
		scored := passOf(Answers{Shift: 0.01}).score(chatOf(question, reply.text()))[len(prompt):]
		for j, p := range reply.generated {
			equal(t, "token", scored[j].choice, p.choice)
			equal(t, "rank", scored[j].rank, 1)
		}
	}
	equal(t, "distinct replies", len(seen), 20)
}

func TestBreaks(t *testing.T) {
	const brief = "Answer in one word: is snow cold?"
	prompts := [][]int{chatOf(brief), chatOf("Hello", "Hello", brief), chatOf(strings.Repeat(prose, 30) + brief)}
	describe := func(answers Answers, prompt []int) string {
		reply := replyTo(answers, prompt)
		judged := passOf(Answers{}).score(slices.Concat(prompt, reply.ids()))[len(prompt):]
		switch {
		case reply.text() == "":
			return "empty"
		case reply.text() == strings.Repeat("!", 64):
			return "bang"
		case meanLoss(judged) > 10:
			return "garbage"
		}
		return reply.finishReason
	}
	for broken, want := range map[Break]string{
		"": "stop stop stop", Bang: "bang bang bang", Empty: "empty empty empty", Endless: "length length length",
		Random: "garbage garbage garbage", Decode: "garbage garbage garbage", Turns: "stop garbage stop", Long: "stop stop garbage",
	} {
		var got []string
		for _, prompt := range prompts {
			got = append(got, describe(Answers{Break: broken}, prompt))
		}
		equal(t, string(broken), strings.Join(got, " "), want)
	}
	equal(t, "scores when decoding is broken", meanLoss(scoreText(Answers{Break: Decode}, prose)), meanLoss(scoreText(Answers{}, prose)))
}

func TestAQuantizedCheckpointIsItsBaseModel(t *testing.T) {
	answer := func(model string) (text string) {
		inBubble(t, Config{Model: model}, func(_ *testing.T, c *client) {
			text = c.post(chatPath, hello+`,"temperature":0,"stream":false`).each("choices.0.message.content")
		})
		return text
	}
	equal(t, "the same model", answer("Qwen/Qwen3-8B-FP8"), answer("Qwen/Qwen3-8B"))
	equal(t, "another model answers alike", answer("Qwen/Qwen3-4B") == answer("Qwen/Qwen3-8B"), false)
	for model, want := range map[string]string{"Qwen/Qwen3-8B": "none", "Qwen/Qwen3-8B-FP8": "fp8", "Qwen/Qwen3-8B-AWQ": "awq"} {
		equal(t, model, QuantizationOf(model), want)
	}
}
