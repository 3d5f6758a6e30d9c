package record

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"perfdb/internal/setup"
	"perfdb/internal/text/secret"
	"perfdb/schema"
)

// FirstColumns are the columns from which an import's id is made. The list never
// changes: stored runs carry these ids, and a file with another would be stored twice.
var FirstColumns = strings.Fields(`
	run_id name started_at updated_at run_status source source_version spec host url tags
	config_id setup_id model base_model model_revision served_model engine engine_version engine_commit image
	quantization kv_cache_dtype gpu gpu_count gpu_memory_gb power_limit_w driver tp dp pp launch_cmd flags env origins
	point repeat launch_id workload_id phase api dataset input_tokens output_tokens concurrency rate workload_options
	status warnings duration_s completed failed output_tok_s steady_output_tok_s input_tok_s total_tok_s
	request_per_s user_tok_s output_tok_s_per_gpu goodput_per_s
	ttft_mean_ms ttft_p50_ms ttft_p90_ms ttft_p95_ms ttft_p99_ms tpot_mean_ms tpot_p50_ms tpot_p90_ms tpot_p95_ms
	tpot_p99_ms itl_mean_ms itl_p50_ms itl_p90_ms itl_p95_ms itl_p99_ms
	e2e_mean_ms e2e_p50_ms e2e_p90_ms e2e_p95_ms e2e_p99_ms token_source mean_input_tokens mean_output_tokens
	avg_active prefix_hit_rate preemptions kv_usage_max client_cpu schedule_lag_p99_ms extra`)

// Hash sums up a row's first columns, without NULLs and perfdb's own words about it.
func Hash(row *schema.Result) string { return hashColumns(row, FirstColumns) }

var runColumns = slices.DeleteFunc(slices.Clone(FirstColumns), func(name string) bool {
	column, _ := schema.Results.Column(name)
	return column.Group != "Run" && column.Group != "Setup" || name == "updated_at"
})

// RunKey is the same for rows with one name, time and setup.
func RunKey(row *schema.Result) string { return hashColumns(row, runColumns) }

func hashColumns(row *schema.Result, names []string) string {
	values := map[string]any{}
	for _, name := range names {
		column, _ := schema.Results.Column(name) // no column is ever removed
		if value := column.Get(row); value != nil && name != "warnings" && name != "origins" && name != "point" {
			values[name] = value
		}
	}
	return schema.HashID(values)
}

// Amend changes each of a run's rows once its id is made. Whatever a reader learns
// to read after its format was released goes here, if it fills one of FirstColumns
// or takes a value out of extra.
func (r *Run) Amend(change func(row *schema.Result)) {
	r.amendments = append(r.amendments, amendment{change: change, to: math.MaxInt})
}

// An amendment is a change to the rows from one index up to another.
type amendment struct {
	change   func(row *schema.Result)
	from, to int
}

// Extend appends another run's rows. Each row keeps the amendments that it had.
func (in *Input) Extend(run, other *Run) {
	offset := len(run.Rows)
	for i := range run.amendments {
		run.amendments[i].to = min(run.amendments[i].to, offset)
	}
	for _, own := range other.amendments {
		own.from += offset
		own.to = min(own.to, len(other.Rows)) + offset
		run.amendments = append(run.amendments, own)
	}
	for _, row := range other.Rows {
		in.Place(run, row)
	}
}

// Identify gives a run its id, numbers its points and redacts its rows. The id is
// a chain over the rows, so a run that was stored when it was shorter is found, and
// split off. Each link is its row's source_row, unless the reader gave one. stored may be nil.
func (r *Run) Identify(stored func(runID string) bool) []*Run {
	hashes := make([]string, len(r.Rows))
	for i := range r.Rows {
		row := &r.Rows[i]
		if !r.Numbered {
			row.Point = i
		}
		secret.RedactRow(row)
		if row.RunID == "" {
			hashes[i] = r.hashOf(i)
		}
		for _, amendment := range r.amendments {
			if i < amendment.from || i >= amendment.to {
				continue
			}
			amendment.change(row)
			Settle(row)
			secret.RedactRow(row)
		}
	}
	r.dropHeldTimings()
	r.warnOfContradictions()
	if r.Rows[0].RunID != "" {
		return []*Run{r}
	}
	chain := ""
	for i, hash := range hashes {
		chain = schema.HashID(chain, hash)
		r.Rows[i].SourceRow = cmp.Or(r.Rows[i].SourceRow, chain)
	}
	if r.OneLaunch || stored == nil || len(hashes) == 1 {
		return []*Run{r.part(0, len(hashes), chain)}
	}
	var parts []*Run
	for from := 0; from < len(hashes); {
		runID, length := longestStored(r.Rows[from:], hashes[from:], stored)
		parts = append(parts, r.part(from, from+length, runID))
		from += length
	}
	return parts
}

func (r *Run) hashOf(i int) string {
	if i < len(r.Hashes) && r.Hashes[i] != "" {
		return r.Hashes[i]
	}
	return Hash(&r.Rows[i])
}

// longestStored returns the id of the longest start of rows that is a stored
// run, or else that of them all.
func longestStored(rows []schema.Result, hashes []string, stored func(string) bool) (runID string, length int) {
	chain := ""
	for i, hash := range hashes {
		chain = schema.HashID(chain, hash)
		for _, candidate := range []string{setup.ImportedPartID(&rows[0], &rows[i]), chain} {
			if stored(candidate) {
				runID, length = candidate, i+1
			}
		}
	}
	if length == 0 {
		return chain, len(hashes)
	}
	return runID, length
}

func (r *Run) part(from, to int, runID string) *Run {
	part := r // a table may have a run for every row, so a whole run is not copied
	requests := r.Requests
	if to-from < len(r.Rows) {
		part = &Run{}
		requests = slices.DeleteFunc(slices.Clone(requests), func(request schema.Request) bool {
			return request.Point < from || request.Point >= to
		})
	}
	*part = Run{
		Rows: r.Rows[from:to:to], Positions: r.Positions[from:to:to], Requests: requests,
		Lengths: r.Lengths, Variant: r.Variant, Swept: r.Swept,
	}
	for i := range part.Rows {
		part.Rows[i].RunID = runID
	}
	for i := range part.Requests {
		part.Requests[i].RunID = runID
	}
	return part
}
