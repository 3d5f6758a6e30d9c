package probe

import (
	_ "embed"
	"fmt"
	"strings"
	"sync"

	"github.com/goccy/go-yaml"

	"perfdb/schema"
)

//go:embed texts.yaml
var textsFile []byte

// A text is something for the server to score, or to reply to.
type text struct {
	name, kind string
	plain      string
	messages   []message // a question's form for the chat API; nil for a text to continue
}

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// A script is all that the probe sends.
type script struct {
	scored, asked []text
	rescored      []text // the beginnings of some of scored
	long          text
	longAsked     []text
}

var theScript = sync.OnceValue(func() script {
	var file struct {
		Scored map[string][]string
		System string
		Asked  map[string][][]string
	}
	if err := yaml.Unmarshal(textsFile, &file); err != nil {
		panic(err) // it is embedded, and tested
	}
	var s script
	for _, kind := range []string{
		schema.TextProse, schema.TextCode, schema.TextArithmetic, schema.TextTurns, schema.TextShort,
	} {
		for i, plain := range file.Scored[kind] {
			s.scored = append(s.scored, text{name: fmt.Sprintf("%s-%d", kind, i+1), kind: kind, plain: plain})
		}
		for i, turns := range file.Asked[kind] {
			s.asked = append(s.asked, question(fmt.Sprintf("ask-%s-%d", kind, i+1), kind, file.System, turns))
		}
	}
	for i := 0; i < len(s.scored); i += 2 {
		s.rescored = append(s.rescored, s.scored[i].beginning())
	}
	s.long, s.longAsked = ledger()
	return s
})

func question(name, kind, system string, turns []string) text {
	roles := []string{"user", "assistant"}
	labels := []string{"User", "Assistant"}
	// Some chat templates refuse a system message, so it opens the first turn.
	messages := make([]message, len(turns))
	var plain strings.Builder
	fmt.Fprintf(&plain, "System: %s\n", system)
	for i, turn := range turns {
		messages[i] = message{roles[i%2], turn}
		fmt.Fprintf(&plain, "%s: %s\n", labels[i%2], turn)
	}
	messages[0].Content = system + "\n\n" + messages[0].Content
	plain.WriteString("Assistant:")
	return text{name: name, kind: kind, plain: plain.String(), messages: messages}
}

// beginning returns the first two thirds of a text, cut between words.
func (t text) beginning() text {
	cut := strings.LastIndexAny(t.plain[:2*len(t.plain)/3], " \n")
	if cut > 0 {
		t.plain = strings.TrimRight(t.plain[:cut], " \n")
	}
	return t
}
