package ingest

import (
	"cmp"
	"maps"
	"reflect"
	"regexp"
	"time"

	"perfdb/internal/setup"
	"perfdb/internal/text/secret"
	"perfdb/schema"
)

const originFileTime = "file time"

// complete fills in what a run lacks: from the options, then from defaults.
// What belongs to the whole run is taken from its first row.
func (d *draft) complete(r *run, modified time.Time) {
	shared := r.rows[0]
	d.completeSetup(&shared.Setup, r.exported)
	if r.exported {
		modified = time.Time{}
	}
	d.completeRun(&shared, modified)
	for i := range r.rows {
		row := &r.rows[i]
		row.Run, row.Setup = shared.Run, shared.Setup
		d.completeWorkload(&row.Workload)
		if !r.exported {
			row.InputTokens = cmp.Or(row.InputTokens, d.lengths.InputTokens, rounded(row.MeanInputTokens))
			row.OutputTokens = cmp.Or(row.OutputTokens, d.lengths.OutputTokens, rounded(row.MeanOutputTokens))
		}
		if row.Phase == schema.PhasePrefill && !r.exported {
			row.OutputTokens = cmp.Or(row.OutputTokens, new(1))
		}
		d.fill("launch_id", &row.LaunchID, d.LaunchID)
		row.LaunchID = cmp.Or(row.LaunchID, setup.ImportedLaunchID(row))
		row.Derive()
	}
}

func (d *draft) completeSetup(s *schema.Setup, exported bool) {
	d.fill("engine", &s.Engine, d.Engine)
	d.fill("engine_version", &s.EngineVersion, d.EngineVersion)
	stated := d.stated()
	stated.LaunchID = ""
	if exported && reflect.ValueOf(stated).IsZero() {
		return
	}
	s.EngineCommit = cmp.Or(s.EngineCommit, commitIn(s.EngineVersion))
	for _, warning := range setup.Fill(s, stated) {
		d.notef("%s", warning)
	}
}

func (d *draft) completeRun(row *schema.Result, modified time.Time) {
	d.fill("name", &row.Name, d.Name)
	row.Name = cmp.Or(row.Name, d.name)
	row.RunStatus = cmp.Or(row.RunStatus, schema.RunComplete)
	row.Tags = maps.Clone(row.Tags)
	for name, value := range d.Tags {
		kept := row.Tags[name]
		d.fill("tags."+name, &kept, secret.RedactPair(name, value))
		row.Tags = with(row.Tags, name, kept)
	}
	switch {
	case !row.StartedAt.IsZero():
		if !d.StartedAt.IsZero() && !d.StartedAt.Equal(row.StartedAt) {
			d.keepsOwn("started_at", row.StartedAt.Format(time.RFC3339), d.StartedAt.Format(time.RFC3339))
		}
	case !d.StartedAt.IsZero():
		row.StartedAt = storable(d.StartedAt)
	case !storable(modified).IsZero():
		row.StartedAt = storable(modified)
		row.Origins = with(row.Origins, "started_at", originFileTime)
	}
}

func (d *draft) completeWorkload(w *schema.Workload) {
	given := d.Workload
	d.fill("phase", &w.Phase, given.Phase)
	d.fill("api", &w.API, given.API)
	d.fill("dataset", &w.Dataset, given.Dataset)
	fillNumber(d, "input_tokens", &w.InputTokens, given.InputTokens)
	fillNumber(d, "output_tokens", &w.OutputTokens, given.OutputTokens)
	fillNumber(d, "concurrency", &w.Concurrency, given.Concurrency)
	fillNumber(d, "rate", &w.Rate, given.Rate)
	w.Phase = cmp.Or(w.Phase, schema.PhaseServe)
	if len(w.Options) == 0 {
		w.Options = given.Options
	}
}

func (d *draft) fill(column string, value *string, given string) {
	if *value == "" {
		*value = given
	} else if given != "" && given != *value {
		d.keepsOwn(column, *value, given)
	}
}

func fillNumber[T int | float64](d *draft, column string, value **T, given *T) {
	if *value == nil {
		*value = given
	} else if given != nil && *given != **value {
		d.keepsOwn(column, **value, *given)
	}
}

func (d *draft) keepsOwn(column string, own, given any) {
	d.notef("%s is %v in the file, which is kept; %v only fills in where it is missing", column, own, given)
}

func with(pairs map[string]string, name, value string) map[string]string {
	if pairs == nil {
		pairs = map[string]string{}
	}
	pairs[name] = value
	return pairs
}

var versionCommit = regexp.MustCompile(`\+g([0-9a-f]{7,40})\b`)

// commitIn returns the commit in a version such as 0.26.1rc1.dev638+g52be12cfa.
func commitIn(version string) string {
	if match := versionCommit.FindStringSubmatch(version); match != nil {
		return match[1]
	}
	return ""
}
