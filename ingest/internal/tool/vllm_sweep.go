package tool

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"perfdb/ingest/internal/jsondoc"
	"perfdb/ingest/internal/record"
	"perfdb/internal/setup/launch"
	"perfdb/internal/text/compact"
	"perfdb/internal/text/lazy"
	"perfdb/internal/text/secret"
	"perfdb/schema"
)

// A sweptResult is one result of `vllm bench sweep serve`, which starts a server for
// each combination of its flags and runs each of the client's on it several times.
type sweptResult struct {
	run     *record.Run
	number  int       // of the repeat; a warm-up's is negative
	name    string    // of the server's combination, if the user gave one
	server  []setting // in the user's order
	request []setting // the client's
}

type setting struct {
	name, value string
	isSwitch    bool
}

var (
	combinationFolder = lazy.MustCompile(`^(?:SERVE--(.*?))?(?:-?BENCH--(.*?))?(?:-?(?:WL|SLA)--(.*))?$`)
	// Of the client's flags, those that shape the load and that a result does not have by itself.
	clientSetting = lazy.MustCompile(`^(random|dataset|sharegpt|sonnet|custom|prefix_repetition|spec_bench|` +
		`speed_bench|multi_turn|per_turn)_|^((in|out)put_len|hf_(split|subset|name|output_len)|temperature|` +
		`top_[pk]|min_p|ignore_eos|extra_body|logprobs|endpoint|(frequency|presence|repetition)_penalty)$`)
)

// sweptIn returns nil for a result that is no sweep's. What was swept follows run_number, the
// server's keys and the client's alike. The folder's name tells them apart, or else vLLM's flags do.
func (f *File) sweptIn(r *jsondoc.Value) *sweptResult {
	number := r.Result.Get("run_number")
	if number.Type != gjson.Number {
		return nil
	}
	swept := &sweptResult{number: int(number.Int())}
	var serverPart, clientPart string
	if folder := f.combination(); folder != "" {
		match := combinationFolder.FindStringSubmatch(record.Base(folder))
		serverPart, clientPart = match[1], match[2]
	}
	if !strings.Contains(serverPart, "=") {
		swept.name = serverPart
	}
	added := false
	for key, value := range r.All() {
		name := strings.ReplaceAll(key, "-", "_")
		flag, _, _ := strings.Cut(strings.ReplaceAll(key, "_", "-"), ".")
		found := setting{name: key, value: settingText(value), isSwitch: value.IsBool()}
		switch {
		case value.Type == gjson.Null || secret.IsName(key):
		case strings.Contains("-"+serverPart, "-"+key+"="):
			swept.server = append(swept.server, found)
		case !added:
		case clientSetting.MatchString(name) || strings.Contains("-"+clientPart, "-"+key+"="):
			found.name = name
			swept.request = append(swept.request, found)
		case launch.IsVLLMFlag(flag):
			swept.server = append(swept.server, found)
		}
		added = added || key == "run_number"
	}
	if swept.server == nil && swept.request == nil && serverPart+clientPart == "" && !isSweepFile(f.base()) {
		return nil // someone's own script has counted its runs
	}
	return swept
}

// combination returns the folder of f's combination of flags, or "". A search for an SLA adds one level below it.
func (f *File) combination() string {
	for _, folder := range []string{f.folder(), filepath.Dir(f.folder())} {
		if combinationFolder.MatchString(record.Base(folder)) {
			return folder
		}
	}
	return ""
}

var sweepFile = lazy.MustCompile(`^(run=\d+\.json|warmup\.json|summary\.(json|csv))$`)

func isSweepFile(name string) bool { return sweepFile.MatchString(name) }

func settingText(value *jsondoc.Value) string {
	if value.Type == gjson.JSON {
		return compact.Text(value.Value())
	}
	return strings.Clone(value.String())
}

// takeFrom removes from extra what the sweep has a better place for.
func (s *sweptResult) takeFrom(extra map[string]any) {
	for _, found := range s.server {
		delete(extra, found.name)
	}
	for _, found := range s.request {
		if numberIn(found.value) == nil {
			delete(extra, found.name)
		}
	}
	if s.name != "" && extra["_benchmark_name"] == s.name {
		delete(extra, "_benchmark_name")
	}
}

// describe gives a row the client's settings as its workload, and the server's as tags.
func (s *sweptResult) describe(row *schema.Result) {
	for _, found := range s.server {
		record.Tag(row, found.name, found.value)
	}
	for _, found := range s.request {
		length := record.Rounded(numberIn(found.value))
		switch found.name {
		case "dataset_name":
			row.Dataset = found.value
		case "input_len", "random_input_len":
			row.InputTokens = length
		case "output_len", "random_output_len":
			row.OutputTokens = length
		case "endpoint", "num_warmups", "seed": // the same load, as far as a server can tell
		default:
			row.Options = record.With(row.Options, found.name, found.value)
		}
	}
}

// arguments spells the server's settings as the sweep added them to its command.
func (s *sweptResult) arguments() (args []string) {
	for _, found := range s.server {
		flag, inner, nested := strings.Cut(found.name, ".")
		flag = strings.ReplaceAll(flag, "_", "-")
		switch {
		case nested:
			args = append(args, "--"+flag+"."+inner+"="+found.value)
		case !found.isSwitch:
			args = append(args, "--"+flag, found.value)
		case found.value == "true":
			args = append(args, "--"+flag)
		default:
			args = append(args, "--no-"+flag)
		}
	}
	return args
}

func (s *sweptResult) variant() string {
	var pairs []string
	for _, found := range s.server {
		pairs = append(pairs, found.name+"="+found.value)
	}
	return secret.Redact(cmp.Or(s.name, strings.Join(pairs, ",")))
}

func (s *sweptResult) row() *schema.Result { return &s.run.Rows[0] }

// addSwept keeps a measured result for JoinSweeps.
func (f *File) addSwept(swept *sweptResult, requests []schema.Request, row schema.Result) *record.Run {
	if swept.number < 0 {
		f.LeaveOut("warm-up", record.Numbers(&row)...)
		f.Accompanies("it is a sweep's warm-up, which is not a measurement")
		return &record.Run{}
	}
	swept.describe(&row)
	swept.run = f.Add(requests, row)
	f.swept = append(f.swept, swept)
	return swept.run
}

var vllmSweepFailure = JSONFormat{
	Name:    "vllm bench sweep failure",
	Matches: func(r *jsondoc.Value) bool { return r.Has("error_type", "serve_overrides") },
	Read: func(f *File, r *jsondoc.Value) {
		f.NoResult("it records that a part of a sweep failed: " + failureCause(r.Text("error_type")))
	},
}

// vllmSweepCSV has every result of a sweep as a row, under the keys of the JSON.
var vllmSweepCSV = TextFormat{
	Name: "vllm bench sweep CSV",
	Matches: func(head string) bool {
		return sweepHeader.MatchString(top(head)) && strings.Contains(strings.ToLower(head), "run_number")
	},
	Read: readSweepCSV,
}

var sweepHeader = headerLine("model_id", "(?:tokenizer_id|num_conversations)")

func readSweepCSV(f *File, text string) error {
	results, err := f.readSheet(text, sweepHeader)
	if err != nil {
		return err
	}
	for _, row := range results.rows[1:] {
		if err := results.checkWhole(row); err != nil {
			return err
		}
		var members []string // in the columns' order, which tells what was swept
		for i, heading := range results.rows[0].cells {
			name := strings.ToLower(strings.TrimSpace(heading))
			if name != "" && name != "steady_state" && !strings.HasPrefix(name, "unnamed:") {
				members = append(members, compact.Text(name)+":"+compact.Text(results.value(row.cells[i])))
			}
		}
		result := jsondoc.Parse("{"+strings.Join(members, ",")+"}", row.line)
		readVLLM(f, result)
		if result.Err() != nil {
			return result.Err()
		}
	}
	return nil
}
