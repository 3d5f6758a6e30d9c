package runner

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"perfdb/internal/sim"
)

func fileOfChats(t *testing.T, text string) Point {
	path := filepath.Join(t.TempDir(), "chats.jsonl")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Point{Dataset: path, AllTurns: true, Concurrency: 1, Conversations: 2, SessionHeader: sessionHeader}
}

const twoTurns = `{"conversations":[{"from":"system","value":"Be \"brief\"."},{"from":"human","value":"Why?"},` +
	`{"from":"gpt","value":"It is canned"},{"from":"human","value":"And so?"}]}`

func TestFileGivesTheUsersTurnsAndTheServerTheReplies(t *testing.T) {
	onFakeClock(t, "all", func(t *testing.T) {
		s := simulate(t, sim.Config{Record: true, Fixed: fixed(), PromptTokensDetails: true})
		got := s.run(chatOf(fileOfChats(t, twoTurns)))
		for _, turns := range s.conversations() {
			last := gjson.ParseBytes(turns[len(turns)-1].Body)
			_, said, _ := strings.Cut(last.Get("messages.#.content").Raw, `\n`) // past the heading
			if said != `Be \"brief\".","Why?"," the old fox","And so?"]` || last.Get("max_tokens").Int() != fileOutput {
				t.Errorf("the last turn is %s", last.Raw)
			}
		}
		for _, request := range got.Requests {
			if cold := cachedOf(request) == 0; cold != (*request.Turn == 1) {
				t.Errorf("turn %d found %d tokens", *request.Turn, cachedOf(request))
			}
		}
		if len(s.conversations()) != 2 || len(got.Requests) != 4 {
			t.Errorf("%d conversations, %d requests", len(s.conversations()), len(got.Requests))
		}
		wantNoWarning(t, got.Results[0])

		other := s.run(chatOf(fileOfChats(t, strings.Replace(twoTurns, "And so?", "Is it?", 1))))
		if other.Results[0].WorkloadID == got.Results[0].WorkloadID {
			t.Error("another second turn has the same workload id")
		}
		first := fileOfChats(t, twoTurns)
		first.AllTurns = false
		first.Turns = Length{Tokens: 1}
		if requests := s.run(chatOf(first)).Requests; len(requests) != 2 {
			t.Errorf("--turns 1 sent %d requests for 2 conversations", len(requests))
		}
	})
}

func TestFilesConversationsShareASystemPromptOnlyWhenAsked(t *testing.T) {
	manual := strings.Repeat("the cat ", 300)
	row := strings.Replace(twoTurns, `Be \"brief\".`, manual, 1) + "\n"
	onFakeClock(t, "shared", func(t *testing.T) {
		s := simulate(t, sim.Config{PromptTokensDetails: true})
		point := fileOfChats(t, row+strings.Replace(row, "Why?", "How?", 1))
		apart := s.run(chatOf(point)).Results[0]
		wantMention(t, apart.Warnings, "--share-prefixes")
		near(t, "hit rate", apart.PrefixHitRate, 0.48, 0.03)

		point.SharePrefixes = true
		shared := s.run(chatOf(point)).Results[0]
		near(t, "hit rate", shared.PrefixHitRate, 0.72, 0.03)
		near(t, "ideal rate", shared.IdealHitRate, *shared.PrefixHitRate, 0.02)
		wantNoWarning(t, shared)
	})
}

func TestImagesStayInAConversationsHistory(t *testing.T) {
	const image = `{"image_url":{"url":"data:image/png;base64,iVBORw0KGgo="},"type":"image_url"}`
	const turn = `{"role":"user","content":[` + image + `]}`
	onFakeClock(t, "images", func(t *testing.T) {
		s := simulate(t, sim.Config{Record: true})
		point := fileOfChats(t, `{"messages":[`+turn+","+turn+`]}`)
		_, err := s.prepare(planOf(point))
		wantError(t, err, "line 1", "--api chat")
		s.run(chatOf(point))
		last := s.Requests()[len(s.Requests())-1].Body
		if gjson.GetBytes(last, "messages.0.content.1").Raw != image || gjson.GetBytes(last, "messages.2").Raw != turn {
			t.Errorf("the last turn is %s", last)
		}
	})
}
