package web

import (
	"fmt"
	"slices"
	"strings"

	"perfdb/internal/judge"
	"perfdb/internal/output/view"
	"perfdb/schema"
)

// A mark is a reason not to take a run's numbers as they stand.
type mark struct {
	Text, Detail string
	Style        view.Style
}

// marksOf returns a run's marks, the most serious first.
func marksOf(run []schema.Result) []mark {
	var marks []mark
	for _, find := range []func([]schema.Result) mark{brokenAnswers, failures, withdrawal, interruption, exclusion} {
		if found := find(run); found.Text != "" {
			marks = append(marks, found)
		}
	}
	return marks
}

func brokenAnswers(run []schema.Result) mark {
	if fault := judge.ProbedRunOf(run).Fault(); fault != "" {
		return mark{"broken answers", fault, view.Bad}
	}
	return mark{}
}

func failures(run []schema.Result) mark {
	var failed, completed int
	for i := range run {
		if run[i].Failed != nil {
			failed += *run[i].Failed
		}
		if run[i].Completed != nil {
			completed += *run[i].Completed
		}
	}
	switch {
	case failed > 0 && completed > 0:
		text := fmt.Sprintf("%s of %s failed", view.OptionalInt(&failed), view.OptionalInt(new(failed+completed)))
		return mark{text, "requests that failed count in no latency", view.Bad}
	case failed > 0:
		return mark{view.Count(failed, "request") + " failed", "none is known to have completed", view.Bad}
	case view.HasFailedPoint(run):
		return mark{"failed", "a point could not be measured", view.Bad}
	}
	return mark{}
}

// withdrawal reads the warning, which is all that a published result has to say so.
func withdrawal(run []schema.Result) mark {
	says := func(warning string) bool {
		return strings.Contains(warning, "withdrew") || strings.Contains(warning, "withdrawn")
	}
	for i := range run {
		if at := slices.IndexFunc(run[i].Warnings, says); at >= 0 {
			return mark{"withdrawn", run[i].Warnings[at], view.Doubtful}
		}
	}
	return mark{}
}

func interruption(run []schema.Result) mark {
	if run[0].RunStatus != schema.RunInterrupted {
		return mark{}
	}
	return mark{"interrupted", "points are missing", view.Doubtful}
}

func exclusion(run []schema.Result) mark {
	if !judge.IsExcluded(&run[0]) {
		return mark{}
	}
	return mark{"excluded", "it is tagged baseline=exclude", view.Faint}
}
