package runner

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"perfdb/internal/sim"
	"perfdb/schema"
)

// manualRows have a system prompt in common, and then a question each.
func manualRows(t *testing.T, manual string) string {
	var text string
	for i := range 8 {
		question := fmt.Sprintf("%c asks%s", 'A'+i, strings.Repeat(" why", 60))
		text += fmt.Sprintf(`{"system": %q, "prompt": %q, "max_tokens": 9}`+"\n", manual, question)
	}
	return writeTrace(t, text)
}

func TestSharedPrefixesHitTheCacheWithinAPointAndBeginCold(t *testing.T) {
	for _, api := range []string{schema.APICompletions, schema.APIChat} {
		onFakeClock(t, api, func(t *testing.T) {
			s := simulate(t, sim.Config{PromptTokensDetails: true})
			path := manualRows(t, strings.Repeat("the cat ", 300))
			point := Point{Dataset: path, SharePrefixes: true, Concurrency: 1, Requests: 16, Warmup: new(3)}
			plan := Plan{API: api, Points: []Point{point}, Repeat: 2}
			got := s.run(plan)
			for _, request := range got.Requests {
				beginsPass := request.Index%8 == 0
				cached := *cmp.Or(request.CachedTokens, new(0)) // a server leaves 0 out
				if beginsPass && cached > 16 || !beginsPass && cached < 590 {
					t.Errorf("request %d of repeat %d found %d tokens cached", request.Index, request.Repeat, cached)
				}
			}
			row := got.Results[0]
			near(t, "ideal_hit_rate", row.IdealHitRate, *row.PrefixHitRate, 0.03)
			if len(row.Warnings) > 0 {
				t.Errorf("the warnings are %q", row.Warnings)
			}
		})
	}
}

func TestPromptsThatShareLongBeginningsGetAWarningThatNamesTheFlag(t *testing.T) {
	for manual, want := range map[string]bool{strings.Repeat("the cat ", 300): true, "You are a helpful assistant.": false} {
		onFakeClock(t, "", func(t *testing.T) {
			plan := planOf(Point{Dataset: manualRows(t, manual), Concurrency: 1, Requests: 8})
			row := simulate(t, sim.Config{}).run(plan).Results[0]
			preview, err := plan.Preview()
			if err != nil {
				t.Fatal(err)
			}
			if mentions(row.Warnings, "--share-prefixes") != want || mentions(preview.Notes, "--share-prefixes") != want {
				t.Errorf("with %d bytes shared: %q, and before the run %q", len(manual), row.Warnings, preview.Notes)
			}
			if *row.PrefixHitRate != 0 || row.IdealHitRate != nil {
				t.Errorf("the hit rate is %g, and the ideal one %v", *row.PrefixHitRate, row.IdealHitRate)
			}
		})
	}
	plan := Plan{URLs: []string{"localhost:1"}, Points: []Point{closed(8, 8, 1, 1)}}
	plan.Points[0].SharePrefixes = true
	wantError(t, plan.Validate(), "--share-prefixes is for the prompts of a --dataset file")
}

func TestImagePartsAreSentAsTheyAre(t *testing.T) {
	const image = `{"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0KGgo=", "detail": "low"}}`
	const question = `{"type": "text", "text": "What is this?"}`
	for _, parts := range []string{image + "," + question, question + "," + image, image} {
		onFakeClock(t, "", func(t *testing.T) {
			s := simulate(t, sim.Config{Record: true})
			path := writeTrace(t, `{"messages": [{"role": "user", "content": [`+parts+`]}], "max_tokens": 9}`)
			plan := planOf(Point{Dataset: path, Concurrency: 1, Requests: 1})
			_, err := s.prepare(plan)
			wantError(t, err, "line 1", "--api chat")

			plan.API = schema.APIChat
			if row := s.run(plan).Results[0]; row.Status != schema.StatusOK {
				t.Errorf("%s: %q", row.Status, row.Warnings)
			}
			var sent struct {
				Messages []struct{ Content []map[string]any }
			}
			var want []map[string]any
			requests := s.Requests()
			if err := json.Unmarshal(requests[len(requests)-1].Body, &sent); err != nil {
				t.Fatal(err)
			}
			if err := json.Unmarshal([]byte("["+parts+"]"), &want); err != nil {
				t.Fatal(err)
			}
			content := sent.Messages[0].Content
			if !reflect.DeepEqual(want, content[1:]) || content[0]["type"] != "text" {
				t.Errorf("got %v, want a heading and then %v", content, want)
			}
		})
	}
}
