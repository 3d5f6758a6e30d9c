package ingest

import (
	"cmp"
	"maps"
	"path"
	"reflect"
	"time"

	"perfdb/ingest/internal/record"
	"perfdb/internal/setup"
	"perfdb/internal/text/lazy"
	"perfdb/internal/text/secret"
	"perfdb/schema"
)

// complete fills in what a run lacks: from the options, then from defaults.
// What belongs to the whole run is taken from its first row. undos, unless nil, gets one for each row.
func (s *source) complete(r *record.Run, modified time.Time, undos []record.Undo) {
	shared := r.Rows[0]
	s.fillFromPath(&shared, false)
	s.completeSetup(&shared.Setup, r.Exported)
	s.fillFromPath(&shared, true)
	if r.Exported {
		modified = time.Time{}
	} else {
		shared.SourcePath = s.sourcePath
	}
	s.completeRun(&shared, modified)
	if err := setup.Override(&shared.Setup, r.Swept); err != nil {
		s.Notef("the swept flags were not read: %v", err)
	}
	if r.Variant != "" {
		shared.Name += "/" + r.Variant
	}
	if s.settings.putsOffPlain { // the caller is perfdb, which changes no row's map in place
		shared.Origins = reuse(&s.lastOrigins, shared.Origins)
		shared.Tags = reuse(&s.lastTags, shared.Tags)
	}
	var before schema.Result
	for i := range r.Rows {
		row := &r.Rows[i]
		before = *row
		s.fillFromPath(row, false)
		row.Run, row.Setup = shared.Run, shared.Setup
		s.completeWorkload(&row.Workload)
		if !r.Exported {
			row.InputTokens = cmp.Or(row.InputTokens, r.Lengths.InputTokens, record.Rounded(row.MeanInputTokens))
			row.OutputTokens = cmp.Or(row.OutputTokens, r.Lengths.OutputTokens, record.Rounded(row.MeanOutputTokens))
		}
		if row.Phase == schema.PhasePrefill && !r.Exported {
			row.OutputTokens = cmp.Or(row.OutputTokens, new(1))
		}
		s.fill("launch_id", &row.LaunchID, s.settings.LaunchID)
		row.LaunchID = cmp.Or(row.LaunchID, setup.ImportedLaunchID(row))
		row.Derive()
		if undos != nil {
			undos[i] = record.UndoOf(&before, row)
		}
	}
}

// reuse returns the last map in place of an equal one, so that a file's runs share it as a run's rows do.
func reuse(last *map[string]string, entries map[string]string) map[string]string {
	if len(entries) == 0 || !maps.Equal(entries, *last) {
		*last = entries
	}
	return *last
}

// fillFromPath fills the plain columns or else the entries of maps, which a launch command would not add to.
func (s *source) fillFromPath(row *schema.Result, entries bool) {
	for _, kept := range s.fromPath.Fill(row, entries) {
		s.keepsOwn(kept.Key.String(), kept.From, kept.To)
	}
}

func (s *source) completeSetup(own *schema.Setup, exported bool) {
	s.fill("engine", &own.Engine, s.settings.Engine)
	s.fill("engine_version", &own.EngineVersion, s.settings.EngineVersion)
	stated := s.settings.stated()
	stated.LaunchID = ""
	if exported && reflect.ValueOf(stated).IsZero() && s.fromPath == nil {
		return
	}
	own.EngineCommit = cmp.Or(own.EngineCommit, commitIn(own.EngineVersion))
	for _, warning := range append(setup.Fill(own, stated), stated.Doubts()...) {
		s.Notef("%s", warning)
	}
}

func (s *source) completeRun(row *schema.Result, modified time.Time) {
	s.fill("name", &row.Name, s.settings.Name)
	row.Name = cmp.Or(row.Name, path.Join(s.folders, s.Name))
	row.RunStatus = cmp.Or(row.RunStatus, schema.RunComplete)
	row.Tags = maps.Clone(row.Tags)
	for name, value := range s.settings.Tags {
		kept := row.Tags[name]
		s.fill("tags."+name, &kept, secret.RedactPair(name, value))
		row.Tags = record.With(row.Tags, name, kept)
	}
	switch {
	case !row.StartedAt.IsZero() && !row.DateIsGuessed():
		if !s.settings.StartedAt.IsZero() && !s.settings.StartedAt.Equal(row.StartedAt) {
			s.keepsOwn("started_at", row.StartedAt.Format(time.RFC3339), s.settings.StartedAt.Format(time.RFC3339))
		}
	case !s.settings.StartedAt.IsZero():
		row.StartedAt = record.Storable(s.settings.StartedAt)
		row.Origins = record.With(maps.Clone(row.Origins), "started_at", setup.OriginUser)
	case !record.Storable(modified).IsZero():
		row.StartedAt = record.Storable(modified)
		row.Origins = record.With(maps.Clone(row.Origins), "started_at", schema.OriginFileTime)
	}
}

func (s *source) completeWorkload(w *schema.Workload) {
	given := s.settings.Workload
	s.fill("phase", &w.Phase, given.Phase)
	s.fill("api", &w.API, given.API)
	s.fill("dataset", &w.Dataset, given.Dataset)
	fillNumber(s, "input_tokens", &w.InputTokens, given.InputTokens)
	fillNumber(s, "output_tokens", &w.OutputTokens, given.OutputTokens)
	fillNumber(s, "concurrency", &w.Concurrency, given.Concurrency)
	fillNumber(s, "rate", &w.Rate, given.Rate)
	w.Phase = cmp.Or(w.Phase, schema.PhaseServe)
	if len(w.Options) == 0 {
		w.Options = given.Options
	}
}

func (s *source) fill(column string, value *string, given string) {
	if *value == "" {
		*value = given
	} else if given != "" && given != *value {
		s.keepsOwn(column, *value, given)
	}
}

func fillNumber[T int | float64](s *source, column string, value **T, given *T) {
	if *value == nil {
		*value = given
	} else if given != nil && *given != **value {
		s.keepsOwn(column, **value, *given)
	}
}

func (s *source) keepsOwn(column string, own, given any) {
	s.Notef("%s is %v in the file, which is kept; %v only fills in where it is missing", column, own, given)
}

var versionCommit = lazy.MustCompile(`\+g([0-9a-f]{7,40})\b`)

// commitIn returns the commit in a version such as 0.26.1rc1.dev638+g52be12cfa.
func commitIn(version string) string {
	if match := versionCommit.FindStringSubmatch(version); match != nil {
		return match[1]
	}
	return ""
}
