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

	"perfdb/runner/internal/api"
	"perfdb/runner/internal/prompt"
	"perfdb/runner/internal/talk"
)

// A datasetKey tells apart the datasets of a plan.
type datasetKey struct {
	name          string
	tokenIDs      bool // prompts are token ids, if the server takes those
	turns         bool // it is for conversations
	sharePrefixes bool
}

func (p Point) datasetKey() datasetKey {
	tokenIDs := p.Dataset == DatasetRandom && !kindOf(p).needsText()
	return datasetKey{name: p.Dataset, tokenIDs: tokenIDs, turns: p.HasTurns(), sharePrefixes: p.SharePrefixes}
}

// A dataset is ready to give prompts without further work.
type dataset struct {
	datasetKey
	corpus *prompt.Corpus // for a file, it spells the headings

	// The server counts overhead + tokensPerUnit × the corpus's own count.
	overhead      int // the chat template and special tokens
	tokensPerUnit float64
	estimated     bool

	fileHash string // "" for a built-in dataset
	rows     fileRows
	hasMedia bool // some have parts that are not text

	template template // for made-up conversations
}

// units is how much of the corpus makes so many tokens.
func (d *dataset) units(tokens int) int {
	return int(math.Round(float64(tokens) / d.tokensPerUnit))
}

// fileOutput is for a row that neither has a length nor is given one.
const fileOutput = 128

func readDatasets(plan Plan, n *notes) (map[datasetKey]*dataset, error) {
	datasets := map[datasetKey]*dataset{}
	for _, point := range plan.points() {
		key := point.datasetKey()
		if datasets[key] != nil {
			continue
		}
		d := &dataset{datasetKey: key}
		datasets[key] = d
		if point.readsFile() {
			if err := d.readFile(plan, n); err != nil {
				return nil, err
			}
			d.measureSharing()
			if err := d.rows.err(); err != nil {
				return nil, err
			}
		}
	}
	return datasets, nil
}

func (d *dataset) readFile(plan Plan, n *notes) error {
	protocol, err := api.Find(plan.API)
	if err != nil {
		return err
	}
	if d.turns {
		return d.readDialogues(plan, protocol, n)
	}
	file, err := prompt.OpenRows(d.name, protocol.TakesTools())
	if err != nil {
		return d.explain(err)
	}
	defer file.Close()
	keep := func(row prompt.Row) error { return d.addRow(protocol, row, nil) }
	return takeSample(d, plan, file, func(prompt.Row) {}, keep, n)
}

// takeSample shows see every row of a file, and keep those that the plan reaches.
func takeSample[T any](d *dataset, plan Plan, file *prompt.File[T], see func(T), keep func(T) error, n *notes) error {
	keepsAll := plan.mostRequests(d.name) == math.MaxInt
	count, err := file.Scan(func(row T) error {
		see(row)
		if keepsAll {
			return keep(row)
		}
		return nil
	})
	if err != nil {
		return d.explain(err)
	}
	order := plan.sample(d.datasetKey, count)
	if !keepsAll { // which rows those are was not known before they were counted
		chosen := slices.Sorted(slices.Values(order))
		if err := file.Reread(chosen, keep); err != nil {
			return d.explain(err)
		}
		for i, number := range order {
			order[i], _ = slices.BinarySearch(chosen, number)
		}
	}
	if err := d.rows.finish(order); err != nil {
		return d.explain(err)
	}
	d.noteUnusable(file.Unusable, n)
	d.noteLostTools(file.LostTools, n)
	d.fileHash = file.Hash
	return nil
}

func (d *dataset) admitMedia(protocol api.Protocol, messages []prompt.Message) error {
	hasMedia := slices.ContainsFunc(messages, prompt.Message.HasMedia)
	if hasMedia && !protocol.TakesMedia() {
		return errors.New("only the chat route takes images; give --api chat")
	}
	d.hasMedia = d.hasMedia || hasMedia
	return nil
}

func (d *dataset) addRow(protocol api.Protocol, row prompt.Row, turns []talk.Turn) error {
	if err := d.admitMedia(protocol, row.Messages); err != nil {
		return err
	}
	before, after := protocol.Messages(row.Messages)
	return d.rows.add(encodedRow{
		before: before, after: after, tools: api.ToolsField(row.Tools),
		line: row.Line, output: cmp.Or(row.Output, fileOutput), turns: turns,
	})
}

func (d *dataset) explain(err error) error {
	// The temporary folder may be missing too.
	if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Path == d.name && errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("--dataset %s: no such file; "+
			"use random, text, or the path of a JSONL or ShareGPT file", d.name)
	}
	return fmt.Errorf("read the dataset: %w", err)
}

func (d *dataset) noteUnusable(lines prompt.Lines, n *notes) {
	if lines.Count > 0 {
		n.add("%s: conversations in which no user speaks are skipped: %d, the first on line %d",
			d.name, lines.Count, lines.First)
	}
}

func (d *dataset) noteLostTools(lines prompt.Lines, n *notes) {
	if lines.Count > 0 {
		n.add("%s: rows whose tools or tool calls are left out of the prompt: %d, the first on line %d; "+
			"sending them takes --api chat, and tools as a list of functions", d.name, lines.Count, lines.First)
	}
}

// sample lists the rows that the plan reaches. It shuffles them, since a short
// point would see only one end of a sorted file, unless their order decides what is cached.
func (p Plan) sample(dataset datasetKey, rows int) []int {
	order := rand.New(rand.NewPCG(p.Seed, 1)).Perm(rows)
	if dataset.sharePrefixes {
		slices.Sort(order)
	}
	return order[:min(rows, p.mostRequests(dataset.name))]
}

func (p Plan) mostRequests(dataset string) (most int) {
	for _, point := range p.points() {
		if point.Dataset != dataset {
			continue
		}
		count := cmp.Or(point.Conversations, point.Requests)
		if count == 0 || p.FindMax {
			return math.MaxInt
		}
		most = max(most, count)
	}
	return most
}

// No chat template comes near this many tokens.
const longestTemplate = 512

// fitFiles tokenizes the rows that are long enough to be in doubt.
func (r *Runner) fitFiles(ctx context.Context) error {
	limit := r.target.contextLimit
	if limit == 0 {
		return nil
	}
	counted := map[*rowEntry]int{}
	for _, point := range r.plan.points() {
		d := r.datasets[point.datasetKey()]
		for _, n := range d.mayNotFit(point, limit) {
			entry := d.rows.entry(n)
			output := cmp.Or(point.output().Longest(), int(entry.output))
			tokens, known := counted[entry]
			if !known {
				row := d.rows.row(n)
				if err := d.rows.err(); err != nil {
					return err
				}
				var err error
				tokens, err = r.target.countTokens(ctx, row.content(nil))
				if err != nil {
					r.notes.add("the server does not count tokens (%v), "+
						"so a prompt past the context limit will show as a failed request", err)
					return nil
				}
				counted[entry] = tokens
			}
			if tokens+prompt.HeadingTokens+output > limit {
				return fmt.Errorf("%s: line %d: %d input + %d output tokens, "+
					"and up to %d that make the prompt unique, are past the context limit of %s, which is %d; "+
					"remove the line, lower --output-tokens, or raise the server's --max-model-len",
					d.name, entry.line, tokens, output, prompt.HeadingTokens, r.target.model, limit)
			}
		}
	}
	return nil
}

// mayNotFit lists, in the file's order, the rows that have more bytes than there is room for tokens.
func (d *dataset) mayNotFit(point Point, limit int) (rows []int) {
	longest := point.output().Longest()
	for n, entry := range d.rows.index {
		if int(entry.size)+longestTemplate+cmp.Or(longest, int(entry.output)) > limit {
			rows = append(rows, n)
		}
	}
	slices.SortFunc(rows, func(a, b int) int { return cmp.Compare(d.rows.entry(a).at, d.rows.entry(b).at) })
	return rows
}

// countTokens asks the first server how many tokens a request's content makes.
func (t *target) countTokens(ctx context.Context, content [][]byte) (int, error) {
	var fields map[string]json.RawMessage // the content may end in further ones
	object := fmt.Appendf(nil, "{%q:%s}", t.protocol.ContentField(), bytes.Join(content, nil))
	if err := json.Unmarshal(object, &fields); err != nil {
		return 0, err
	}
	request := map[string]any{"model": t.model}
	for name, value := range fields {
		request[name] = value
	}
	return t.servers[0].CountTokens(ctx, request)
}
