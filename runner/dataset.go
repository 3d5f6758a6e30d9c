package runner

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"perfdb/runner/internal/prompt"
	"perfdb/schema"
)

// A source is one dataset, ready to give prompts without further work.
type source struct {
	name   string
	corpus *prompt.Corpus // for a file, it spells the headings

	// The server counts overhead + tokensPerUnit × the corpus's own count.
	overhead      int // the chat template and special tokens
	tokensPerUnit float64
	estimated     bool

	file *prompt.File
	rows []encodedRow // those that the plan reaches, in the order of sending
}

// units is how much of the corpus makes so many tokens.
func (s *source) units(tokens int) int {
	return int(math.Round(float64(tokens) / s.tokensPerUnit))
}

// An encodedRow is JSON with a gap where its text begins, for a heading.
type encodedRow struct {
	before, after []byte
	line, output  int
}

// fileOutput is for a row that neither has a length nor is given one.
const fileOutput = 128

func (r *Runner) readDatasets(context.Context) error {
	for _, point := range r.plan.Points {
		name := point.WithDefaults().Dataset
		if r.sources[name] != nil {
			continue
		}
		r.sources[name] = &source{name: name}
		if point.readsFile() {
			if err := r.readFile(r.sources[name]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Runner) readFile(s *source) (err error) {
	s.file, err = prompt.ReadFile(s.name)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("--dataset %s: no such file; use random, text, or the path of a JSONL or ShareGPT file", s.name)
	} else if err != nil {
		return fmt.Errorf("read the dataset: %w", err)
	}
	if skipped := s.file.Unusable; len(skipped) > 0 {
		r.note("%s: conversations in which no user speaks are skipped: %d, the first on line %d", s.name, len(skipped), skipped[0])
	}
	// Shuffled, since a short point would see only one end of a sorted file.
	order := rand.New(rand.NewPCG(r.plan.Seed, 1)).Perm(len(s.file.Rows))
	for _, i := range order[:min(len(order), r.mostRequests(s.name))] {
		s.rows = append(s.rows, encodeRow(s.file.Rows[i], r.plan.API))
	}
	s.file.Rows = nil
	return nil
}

func (r *Runner) mostRequests(dataset string) (most int) {
	for _, point := range r.plan.Points {
		if point = point.WithDefaults(); point.Dataset != dataset {
			continue
		} else if point.Requests == 0 || r.plan.FindMax {
			return math.MaxInt
		}
		most = max(most, point.Requests)
	}
	return most
}

func encodeRow(row prompt.Row, api string) encodedRow {
	var value any = row.Messages
	opening := `"content":"`
	if api == schema.APICompletions {
		var texts []string
		for _, message := range row.Messages {
			texts = append(texts, message.Content)
		}
		value, opening = strings.Join(texts, "\n\n"), `"`
	}
	encoded, _ := json.Marshal(value) // strings cannot fail
	at := bytes.Index(encoded, []byte(opening)) + len(opening)
	return encodedRow{before: encoded[:at], after: encoded[at:], line: row.Line, output: cmp.Or(row.Output, fileOutput)}
}

// No chat template comes near this many tokens.
const longestTemplate = 512

// checkDatasetLengths tokenizes the rows that are long enough to be in doubt.
func (r *Runner) checkDatasetLengths(ctx context.Context) error {
	if r.contextLimit == 0 {
		return nil
	}
	counted := map[*byte]int{}
	for _, point := range r.plan.Points {
		s := r.sources[point.WithDefaults().Dataset]
		byLine := slices.SortedFunc(slices.Values(s.rows), func(a, b encodedRow) int { return a.line - b.line })
		for _, row := range byLine {
			output := cmp.Or(point.Output.longest(), row.output)
			if len(row.after)+longestTemplate+output <= r.contextLimit {
				continue
			}
			tokens, known := counted[&row.after[0]]
			if !known {
				var err error
				if tokens, err = r.count(ctx, [][]byte{row.before, row.after}); err != nil {
					r.note("the server does not count tokens (%v), so a prompt past the context limit will show as a failed request", err)
					return nil
				}
				counted[&row.after[0]] = tokens
			}
			if tokens+prompt.HeadingTokens+output > r.contextLimit {
				return fmt.Errorf("%s: line %d: %d input + %d output tokens, and up to %d that make the prompt unique, are past the context limit of %s, which is %d; remove the line, lower --output-tokens, or raise the server's --max-model-len",
					s.name, row.line, tokens, output, prompt.HeadingTokens, r.model, r.contextLimit)
			}
		}
	}
	return nil
}

// count asks how many tokens the value of "prompt" or "messages" makes.
func (r *Runner) count(ctx context.Context, content [][]byte) (int, error) {
	key := "prompt"
	if r.plan.API == schema.APIChat {
		key = "messages"
	}
	return r.servers[0].CountTokens(ctx, map[string]any{"model": r.model, key: json.RawMessage(bytes.Join(content, nil))})
}
