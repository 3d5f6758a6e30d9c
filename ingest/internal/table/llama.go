package table

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"perfdb/ingest/internal/grid"
	"perfdb/ingest/internal/meaning"
	"perfdb/ingest/internal/record"
	"perfdb/internal/setup/launch"
	"perfdb/internal/text/lazy"
	"perfdb/internal/text/spelling"
	"perfdb/schema"
)

// readTests labels each row by its test. In llama-benchy's tables, a reply follows the
// prompt of the row above.
func (t *rowReader) readTests(rows []grid.Row) {
	i := slices.IndexFunc(t.fields, func(f meaning.Field) bool { return f.Labels })
	if i < 0 || t.source.Find("nprompt") >= 0 {
		return
	}
	paired := t.source.Find("ttfrms", "estpptms") >= 0
	prompt := 0
	for j := range rows {
		cell := spelling.Figure(rows[j].Cells[i])
		test, ok := meaning.ReadTest(cell)
		switch {
		case !ok:
			test = meaning.ReadLabel(cell)
		case test.Load.Phase == schema.PhasePrefill:
			prompt = record.ValueOr(test.Load.InputTokens, 0)
		case paired && test.Load.OutputTokens != nil:
			test.Load.InputTokens = record.Positive(new(prompt + record.ValueOr(test.Load.InputTokens, 0)))
		}
		rows[j].Label = test.With(rows[j].Label)
	}
}

// A dialect is the table of one tool, whose headings need no guessing.
type dialect struct {
	source  string
	marks   [][]string // it has a heading of each list
	columns map[string]string
	label   func(t *table, cell func(headings ...string) string) meaning.Label
}

var dialects = []dialect{
	{
		source: "llama-bench",
		marks:  [][]string{{"test", "ngen"}, {"ts", "avgts"}, {"backend", "backends", "params", "ngl", "buildcommit"}},
		columns: map[string]string{
			"model": "model modelfilename", "gpu": "gpuinfo", "engine_commit": "buildcommit",
			"engine_version": "buildnumber", "started_at": "testtime", "output_tok_s": "ts avgts",
		},
		label: benchLabel,
	},
	{
		source: "llama-batched-bench",
		marks:  [][]string{{"pp"}, {"tg"}, {"stgts", "speedtg"}},
		columns: map[string]string{
			"input_tokens": "pp", "output_tokens": "tg", "concurrency": "b pl",
			"input_tok_s": "sppts speedpp", "output_tok_s": "stgts speedtg", "total_tok_s": "sts speed",
		},
		label: batchedLabel,
	},
}

// llamaFlags are the tools' settings, under llama-server's names where it has them.
var llamaFlags = spelling.Index(map[string]string{
	"backend": "backend backends", "n-gpu-layers": "ngl ngpulayers", "threads": "threads nthreads",
	"threads-batch": "nthreadsbatch", "batch-size": "nbatch", "ubatch-size": "nubatch", "ctx-size": "nkvmax",
	"flash-attn": "fa flashattn", "cache-type-k": "typek", "cache-type-v": "typev", "split-mode": "sm splitmode",
	"main-gpu": "mg maingpu", "no-kv-offload": "nkvo nokvoffload", "mmap": "mmap usemmap", "device": "dev devices",
	"tensor-split": "tensorsplit", "override-tensor": "ot tensorbuftoverrides", "n-cpu-moe": "ncmoe ncpumoe",
	"cpu-mask": "cpumask", "cpu-strict": "cpustrict", "poll": "poll", "direct-io": "dio usedirectio",
	"no-op-offload": "nopo noopoffload", "no-host": "noh nohost", "embeddings": "embd embeddings", "repack": "repack",
})

func dialectOf(t *grid.Grid) *dialect {
	for i, d := range dialects {
		if !slices.ContainsFunc(d.marks, func(names []string) bool { return t.Find(names...) < 0 }) {
			return &dialects[i]
		}
	}
	return nil
}

var (
	buildLine = lazy.MustCompile(`^build: ([0-9a-f]{7,40}) \((\d+)\)`)
	ggufType  = lazy.MustCompile(`(?i)\b([it]?q\d\w*|b?f16|f32|mxfp4)(?: - ([sml])\pL+)?`)
)

// withDialect gives a tool's table the meanings of its headings.
func withDialect(t table) table {
	d := dialectOf(&t.Grid)
	if d == nil {
		return t
	}
	// The column for --tensor-split is "ts", which squeezes as "t/s" does.
	if i := slices.Index(t.Headings, "ts"); i >= 0 {
		t.Headings[i] = "tensor_split"
	}
	t.fields = map[string]meaning.Field{"nprompt": {Labels: true}, "ngen": {Labels: true}, "ndepth": {Labels: true}}
	for heading, column := range spelling.Index(d.columns) {
		byPhase := d.source == "llama-bench" && column == "output_tok_s"
		t.fields[heading] = meaning.Field{Key: meaning.KeyOf(column), Stated: !byPhase}
	}
	for heading, flag := range llamaFlags {
		key := schema.Key{Column: meaning.KeyOf("flags").Column, Entry: flag}
		t.fields[heading] = meaning.Field{Key: key, Stated: true}
	}
	for heading := range strings.FieldsSeq("samplests stddevts avgns tpps ttgs") {
		t.fields[heading] = meaning.Field{}
	}
	t.base.Source, t.base.Engine = d.source, launch.LlamaCpp
	if build := buildLine.FindStringSubmatch(t.Footer); build != nil {
		t.base.EngineCommit, t.base.EngineVersion = build[1], build[2]
	}
	t.adjust = completeLlamaRow
	for i, row := range t.Rows {
		t.Rows[i].Label = d.label(&t, func(headings ...string) string {
			if at := t.Find(headings...); at >= 0 {
				return spelling.Plain(row.Cells[at])
			}
			return ""
		})
	}
	t.dateByInvocation()
	return t
}

func benchLabel(t *table, cell func(...string) string) meaning.Label {
	prompt, reply := cmp.Or(cell("nprompt"), "0"), cmp.Or(cell("ngen"), "0")
	name := fmt.Sprintf("pp%s+tg%s", prompt, reply)
	switch {
	case t.Find("nprompt") < 0:
		return meaning.Label{}
	case reply == "0":
		name = "pp" + prompt
	case prompt == "0":
		name = "tg" + reply
	}
	test, _ := meaning.ReadTest(name + " @ d" + cmp.Or(cell("ndepth"), "0")) // counts that are none give no load
	return test
}

// batchedLabel also knows llama-sweep-bench, which has no B, and whose N_KV is the context before.
func batchedLabel(t *table, cell func(...string) string) meaning.Label {
	number := func(headings ...string) int {
		n, _ := strconv.Atoi(cell(headings...)) // the row's reader reports what is no number
		return n
	}
	load := schema.Workload{Phase: schema.PhaseDecode}
	streams, cached := number("b", "pl"), number("nkv")
	switch {
	case t.Find("b", "pl") < 0 && cached > 0:
		load.Options = map[string]string{"depth": cell("nkv")}
	case streams > 1 && cached == number("pp")+streams*number("tg") && number("pp") > 0:
		load.Options = map[string]string{"prefix_tokens": cell("pp")}
	}
	return meaning.Label{Load: load, Alone: true}
}

func completeLlamaRow(row *schema.Result) {
	if match := ggufType.FindStringSubmatch(strings.ReplaceAll(row.Model, ".", " ")); match != nil {
		row.Quantization = cmp.Or(row.Quantization, strings.ToLower(strings.TrimSuffix(match[1]+"_"+match[2], "_")))
	}
	// The tool lists the GPUs that it found, which need not all be in use.
	if gpus := slices.Compact(strings.Split(row.GPU, ", ")); len(gpus) == 1 {
		row.GPU = gpus[0]
	}
}

// dateByInvocation gives the tests of one call of llama-bench the time of the first, so that
// they are one run. A test that comes again with the same settings starts the next call.
func (t *table) dateByInvocation() {
	at := t.Find("testtime")
	if at < 0 {
		return
	}
	var started string
	seen := map[string]bool{}
	for _, row := range t.Rows {
		test := strings.Join(row.Cells[:at], "\x00")
		if started == "" || seen[test] {
			started = row.Cells[at]
			clear(seen)
		}
		seen[test] = true
		row.Cells[at] = started
	}
}
