package sim

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// FaultNames lists the kinds of fault, as --fault takes them.
func FaultNames() []string {
	return []string{string(HTTPError), string(StreamError), string(Cut), string(NoFinish), string(Silence)}
}

var dialects = map[string]func(*Dialect){
	"reasoning":             func(d *Dialect) { d.TextIn = Reasoning },
	"reasoning-content":     func(d *Dialect) { d.TextIn = ReasoningContent },
	"tool-calls":            func(d *Dialect) { d.TextIn = ToolCalls },
	"early-role":            func(d *Dialect) { d.EarlyRole = true },
	"keep-alive":            func(d *Dialect) { d.KeepAlive = time.Second },
	"no-usage":              func(d *Dialect) { d.NoUsage = true },
	"no-tokenize":           func(d *Dialect) { d.NoTokenize = true },
	"no-metrics":            func(d *Dialect) { d.NoMetrics = true },
	"no-token-ids":          func(d *Dialect) { d.NoTokenIDs = true },
	"no-logprobs":           func(d *Dialect) { d.NoLogprobs = true },
	"other-tokenizer":       func(d *Dialect) { d.OtherTokenizer = true },
	"no-ignore-eos":         func(d *Dialect) { d.NoIgnoreEOS = true },
	"refuse-unknown-fields": func(d *Dialect) { d.RefuseUnknownFields = true },
}

// DialectNames lists the ways to differ from vLLM, for a sentence.
func DialectNames() string {
	return namesIn(dialects)
}

// Add makes the dialect differ from vLLM in the ways that --dialect names.
func (d *Dialect) Add(names ...string) error {
	for _, name := range names {
		apply := dialects[strings.ToLower(strings.TrimSpace(name))]
		if apply == nil {
			return fmt.Errorf("unknown --dialect %q; choose from %s", name, DialectNames())
		}
		before := d.TextIn
		apply(d)
		if before != Content && before != d.TextIn {
			return errors.New("--dialect takes only one of reasoning, reasoning-content and tool-calls")
		}
	}
	return nil
}
