package judge

import (
	"cmp"
	"encoding/json"
	"strings"

	"perfdb/internal/slo"
	"perfdb/schema"
)

// originOf returns the id of the first run that a resumed run has points of, and else "".
func originOf(r run) string {
	if !strings.Contains(r[0].Spec, `"took_over"`) { // as in nearly every run, of which there are thousands
		return ""
	}
	var spec struct {
		Recorded struct {
			TookOver []string `json:"took_over"`
		}
	}
	if json.Unmarshal([]byte(r[0].Spec), &spec) != nil || len(spec.Recorded.TookOver) == 0 {
		return ""
	}
	return spec.Recorded.TookOver[0]
}

// standIns maps the id of each superseded run to the one that counts in its place. A run and those
// that resumed it share points, so only the one that got furthest counts, and of equals the newest.
func standIns(runs []run) map[string]run {
	families := map[string][]run{}
	for _, r := range runs {
		if origin := originOf(r); origin != "" {
			families[origin] = append(families[origin], r)
		}
	}
	for _, r := range runs {
		if family := families[r.id()]; family != nil {
			families[r.id()] = append(family, r)
		}
	}
	standIn := map[string]run{}
	for _, family := range families {
		furthest := family[0]
		for _, r := range family {
			if cmp.Or(measuredRows(r)-measuredRows(furthest), compareRuns(r, furthest)) > 0 {
				furthest = r
			}
		}
		for _, r := range family {
			if !r.is(furthest) {
				standIn[r.id()] = furthest
			}
		}
	}
	return standIn
}

// measuredRows counts the rows that resuming would not measure again.
func measuredRows(r run) int {
	measured := 0
	for i := range r {
		if !slo.IsUnmeasured(r[i]) && r[i].Status != schema.StatusInterrupted {
			measured++
		}
	}
	return measured
}

// noteSuperseded names the runs that sortedRuns leaves out, and a tag that steers nothing there.
func (r *Remarks) noteSuperseded(selection schema.Selection) {
	var runs []run
	for _, rows := range selection.Runs() {
		runs = append(runs, rows)
	}
	standIn := standIns(runs)
	for _, old := range runs {
		counted := standIn[old.id()]
		if counted == nil {
			continue
		}
		r.notef("%s: left out run %s, which shares points with %s since a --resume", selection.Ref, old.id(), counted.id())
		if old.steering() != "" && old.steering() != counted.steering() {
			r.warnf("run %s is tagged %s=%s, but run %s counts in its place; to carry that over: perfdb tag %[4]s %[2]s=%[3]s",
				old.id(), baselineTag, old.steering(), counted.id())
		}
	}
}
