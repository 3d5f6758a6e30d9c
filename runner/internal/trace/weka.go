package trace

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tidwall/gjson"
)

func isWeka(object gjson.Result) bool {
	return object.Get("requests").IsArray() && (object.Get("block_size").Exists() || object.Get("requests.0.in").Exists())
}

// agents gathers Weka's conversations, each an object with its requests.
type agents struct {
	requests      []Request
	stems         []stem
	conversations int
	blockTokens   int
	shared        *prefixTree // of the conversations whose ids hold beyond them
	tree          *prefixTree // of the one being read
	ids           []uint64
}

const wekaBlockTokens = 64

func (a *agents) trace() *Trace {
	return &Trace{Format: weka, BlockTokens: a.blockTokens, requests: a.requests, stems: a.stems}
}

func (a *agents) add(_ int, conversation gjson.Result) error {
	if !isWeka(conversation) {
		return errors.New(`not a Weka conversation, which has "block_size" and a list of "requests"`)
	}
	size := wekaBlockTokens
	if stated := conversation.Get("block_size"); stated.Exists() {
		size = int(stated.Int())
	}
	if size < 1 || size > maxTokens {
		return errors.New("block_size must be a number of tokens, 1 or more")
	}
	a.blockTokens = cmp.Or(a.blockTokens, size)
	a.tree = newPrefixTree(&a.stems, size)
	if conversation.Get("hash_id_scope").Str == "global" {
		a.shared = cmp.Or(a.shared, a.tree)
		a.tree = a.shared
	}
	if a.tree.blockTokens != size {
		return fmt.Errorf("block_size is %d, and %d in the conversations that it shares ids with",
			size, a.tree.blockTokens)
	}
	a.conversations++
	_, err := a.addAgent(conversation.Get("requests"), ending{request: Start}, 0)
	return err
}

// An ending is a request, and when it began and ended in the recording.
type ending struct {
	request      int
	began, ended time.Duration
}

// addAgent adds the requests of an agent that begins at a time, after a request
// of its parent's. It returns its last.
func (a *agents) addAgent(entries gjson.Result, previous ending, begins time.Duration) (ending, error) {
	var running []ending // its subagents
	var origin time.Duration
	isFirst := true
	for place, entry := range entries.Array() {
		at, err := seconds(entry, "t", true)
		if place == 0 && at < begins { // some files count a subagent's times from its own start
			origin = begins
		}
		at += origin
		switch {
		case err != nil:
		case entry.Get("type").Str == "subagent":
			var last ending
			last, err = a.addSubagent(entry, previous, at)
			running = append(running, last)
		default:
			// It waits for the subagents that had ended when it was recorded. Others run beside it.
			hasEnded := func(subagent ending) bool { return subagent.ended <= at }
			var waits []Wait
			for _, subagent := range running {
				if hasEnded(subagent) {
					waits = append(waits, Wait{Request: subagent.request})
				}
			}
			running = slices.DeleteFunc(running, hasEnded)
			previous, err = a.addRequest(entry, at, previous, isFirst, waits)
			isFirst = false
		}
		if err != nil {
			return previous, fmt.Errorf("request %d: %w", place+1, err)
		}
	}
	return previous, nil
}

func (a *agents) addSubagent(entry gjson.Result, parent ending, at time.Duration) (ending, error) {
	last, err := a.addAgent(entry.Get("requests"), parent, at)
	if length := numberIn(entry, "duration_ms"); length.Type == gjson.Number {
		last.ended = at + time.Duration(min(length.Num, maxSpan.Seconds()*1000)*float64(time.Millisecond))
	}
	return last, err
}

func (a *agents) addRequest(
	entry gjson.Result, at time.Duration, previous ending, isFirst bool, waits []Wait,
) (ending, error) {
	input, inputErr := wekaTokens(entry, "in")
	output, outputErr := wekaTokens(entry, "out")
	took, tookErr := seconds(entry, "api_time", false)
	think, thinkErr := seconds(entry, "think_time", false)
	a.ids = appendIDs(a.ids[:0], listIn(entry, "hash_ids"))
	blocksErr := blockCount{blocks: len(a.ids), tokens: input}.check(a.tree.blockTokens)
	if err := cmp.Or(inputErr, outputErr, tookErr, thinkErr, blocksErr); err != nil {
		return previous, err
	}
	if len(a.requests) == maxRequests {
		return previous, errTooManyRequests
	}

	pause := at - previous.ended
	if numberIn(entry, "think_time").Type == gjson.Number && !isFirst {
		pause = min(think, at-previous.began) // it adds up over requests that lack api_time
	}
	a.requests = append(a.requests, Request{
		Input: input, Output: output, Conversation: a.conversations,
		After: append(waits, Wait{Request: previous.request, Pause: max(pause, 0)}),
		took:  took, stem: a.tree.add(a.ids, input),
	})
	return ending{request: len(a.requests) - 1, began: at, ended: at + took}, nil
}

// numberIn also takes one that was saved as text.
func numberIn(entry gjson.Result, key string) gjson.Result {
	value := entry.Get(key)
	if value.Type == gjson.String && gjson.Valid(value.Str) {
		return gjson.Parse(value.Str)
	}
	return value
}

func listIn(entry gjson.Result, key string) string {
	if list := entry.Get(key); list.IsArray() {
		return list.Raw
	}
	return ""
}

func wekaTokens(entry gjson.Result, key string) (int, error) {
	value := numberIn(entry, key)
	tokens, err := asTokens(value.Num)
	if err != nil || value.Type != gjson.Number {
		return 0, fmt.Errorf("%q %w", key, errNotTokens)
	}
	return tokens, nil
}

func seconds(entry gjson.Result, key string, required bool) (time.Duration, error) {
	value := numberIn(entry, key)
	if value.Type == gjson.Null && !required {
		return 0, nil
	}
	if value.Type != gjson.Number || value.Num > maxSpan.Seconds() {
		return 0, fmt.Errorf("%q is not a number of seconds, within ten years", key)
	}
	return time.Duration(max(value.Num, 0) * float64(time.Second)).Round(time.Microsecond), nil
}
