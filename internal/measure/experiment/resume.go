package experiment

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"perfdb/schema"
)

// finishedSoFar counts repeats from this launch, as the runner does. It has the
// rows of other launches too, by which a search numbers its points alike.
func (r *recorder) finishedSoFar() []schema.Result {
	rows := slices.Clone(r.finished)
	for i := range rows {
		rows[i].Repeat -= r.firstRepeat
	}
	return rows
}

func (r *recorder) isOnThisLaunch(row *schema.Result) bool {
	return row.Repeat >= r.firstRepeat && row.Repeat < r.firstRepeat+r.plan().Repeat
}

// hasFinished reports whether the launch has nothing left to measure. A search
// has no count of points, so it is over only where a later one has begun.
func (r *recorder) hasFinished() bool {
	plan := r.plan()
	if plan.FindMax {
		return slices.ContainsFunc(r.finished, func(row schema.Result) bool { return row.Repeat >= r.firstRepeat+plan.Repeat })
	}
	left := len(plan.Points) * plan.Repeat
	for i := range r.finished {
		if r.isOnThisLaunch(&r.finished[i]) {
			left--
		}
	}
	return left <= 0
}

// earlierWasServed is false where every launch of the earlier run failed, so
// that its setup is only what the start command says.
func (r *recorder) earlierWasServed() bool {
	return slices.ContainsFunc(r.Earlier, func(row schema.Result) bool { return row.Failed != nil })
}

// takeOver copies the earlier run's rows into this one. Requests and samples
// name their own points, so they all travel with the first.
func (r *recorder) takeOver() error {
	if len(r.Earlier) == 0 {
		return nil
	}
	runID := r.Earlier[0].RunID
	var samples []schema.Sample
	err := r.warehouse.ScanSamples(runID, func(rows ...schema.Sample) error {
		samples = append(samples, rows...)
		return nil
	})
	if err != nil {
		return err
	}
	err = r.warehouse.ScanRequests(runID, func(rows ...schema.Request) error {
		for _, row := range rows {
			if err := r.staged.AddRequest(row); err != nil {
				return err
			}
		}
		return nil
	})
	for _, row := range r.Earlier {
		if err == nil {
			err, samples = r.stage(row, samples), nil
		}
	}
	r.tookOver = err == nil
	return err
}

// differences names what makes two setups two, or is "" where they are one.
func differences(before, now schema.Setup) string {
	if before.SetupID == now.SetupID {
		return ""
	}
	was, is := identifying(before), identifying(now)
	keys := maps.Clone(was)
	maps.Copy(keys, is)
	var changes []string
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if was[key] != is[key] {
			changes = append(changes, fmt.Sprintf("%s was %s and is %s", key, cmp.Or(was[key], "unset"), cmp.Or(is[key], "unset")))
		}
	}
	return cmp.Or(strings.Join(changes, ", "), "its setup_id is another")
}

func identifying(setup schema.Setup) map[string]string {
	values := map[string]string{}
	row := schema.Result{Setup: setup}
	for _, column := range schema.Results.Columns {
		skip := column.Group != "Setup" || column.Kind == schema.Map || strings.HasSuffix(column.Name, "_id") || column.Name == "launch_cmd"
		if value := column.Get(&row); value != nil && !skip {
			values[column.Name] = fmt.Sprint(value)
		}
	}
	for name, value := range setup.SpeedFlags() {
		values["--"+name] = value
	}
	maps.Copy(values, setup.SpeedEnv())
	return values
}
