package runner

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"perfdb/internal/sim"
)

const agentRow = `{"system":"Be brief.","tools":"[{\"name\":\"look\"}]","messages":[{"role":"user","content":"Why?"},` +
	`{"role":"assistant","tool_calls":[{"id":"c1","function":{"name":"look","arguments":{"at":1}}}]},` +
	`{"role":"tool","tool_call_id":"c1","content":"A fox."}]}`

func TestAFilesSystemPromptToolsAndCallsAreSent(t *testing.T) {
	onFakeClock(t, "all", func(t *testing.T) {
		s := simulate(t, sim.Config{Record: true, Fixed: fixed()})
		chats := fileOfChats(t, agentRow)
		single := Point{Dataset: chats.Dataset, Concurrency: 1, Requests: 1}
		want := map[string]string{
			"tools":           `[{"function":{"name":"look"},"type":"function"}]`,
			"messages.#.role": `["system","user","assistant","user"]`,
		}
		check := func(p Point) {
			s.run(chatOf(p))
			sent := s.Requests()
			for path, value := range want {
				if got := gjson.GetBytes(sent[len(sent)-1].Body, path).Raw; got != value {
					t.Errorf("%s is %s, want %s", path, got, value)
				}
			}
		}
		check(chats)
		want["messages.#.role"] = `["system","user","assistant","tool"]`
		want["messages.2.tool_calls"] = `[{"id":"c1","type":"function","function":{"name":"look","arguments":"{\"at\":1}"}}]`
		want["messages.3.tool_call_id"] = `"c1"`
		check(single)

		plain := single
		plain.Dataset = fileOfChats(t, strings.NewReplacer(`"tools"`, `"a"`, `"tool_call`, `"b`).Replace(agentRow)).Dataset
		completed := s.run(planOf(single))
		wantMention(t, completed.notes, "tools or tool calls are left out")
		if s.run(planOf(plain)).Results[0].WorkloadID != completed.Results[0].WorkloadID {
			t.Error("tools that are not sent change the workload id")
		}
		if s.run(chatOf(plain)).Results[0].WorkloadID == s.run(chatOf(single)).Results[0].WorkloadID {
			t.Error("tools that are sent keep the workload id")
		}
	})
}
