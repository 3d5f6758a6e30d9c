package runner

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"perfdb/schema"
)

// An offer is all that decides what a point sends.
type offer struct {
	Plan  Plan
	Point Point
}

// A fieldRule gives a field another value, on a point where it has an effect.
// That must change the workload's id, unless the rule says why it should not.
type fieldRule struct {
	value   any
	on      func(*Point) // optional
	leftOut string
}

func decoding(p *Point) {
	*p = cell(64, 8, 2, time.Second)
}

func replaying(p *Point) {
	*p = Point{Trace: "log.csv"}
}

func conversing(p *Point) {
	varying := Length{Tokens: 64, Shape: ShapeNormal, StdDev: 4}
	p.Turns, p.ThinkTime, p.ContextTokens = varying, varying, varying
}

func fieldRules(t *testing.T) map[string]fieldRule {
	const (
		setup   = "it says which server is measured, which is the setup"
		howLong = "it says for how long a load is offered, and a longer trial must pair with a shorter one"
		reading = "it says how a trace is read, and the id has the hash of what was read"
		which   = "it says which points are run, and each has its own id"
	)
	rules := map[string]fieldRule{
		"Point.Phase":           {value: schema.PhaseServe, on: decoding},
		"Point.Concurrency":     {value: 3},
		"Point.Rate":            {value: 3.0},
		"Point.Arrival":         {value: ArrivalConstant},
		"Point.Burstiness":      {value: 0.5},
		"Point.Dataset":         {value: DatasetText},
		"Point.PrefixTokens":    {value: 32},
		"Point.PrefixGroups":    {value: 3},
		"Point.DistinctPrompts": {value: true, on: decoding},
		"Point.AllTurns":        {value: true},
		"Point.SessionHeader":   {value: "X-Session-ID", on: conversing},
		"Point.Conversations":   {value: 99, on: func(p *Point) { *p = talking(4, 2, 8) }, leftOut: howLong},
		"Point.SharePrefixes":   {value: true},
		"Point.Requests":        {value: 99, leftOut: howLong},
		"Point.Duration":        {value: time.Minute, leftOut: howLong},
		"Point.Warmup":          {value: new(5), leftOut: "what it sends is not measured"},

		"Point.Trace":       {value: "log.csv"},
		"Point.Speed":       {value: 2.0, on: replaying},
		"Point.MaxGap":      {value: time.Second, on: replaying},
		"Point.TimeUnit":    {value: time.Second, on: replaying, leftOut: reading},
		"Point.BlockTokens": {value: 16, on: replaying, leftOut: reading},
		"Point.Decimal":     {value: "comma", on: replaying, leftOut: reading},
		"Point.DateOrder":   {value: "dmy", on: replaying, leftOut: reading},

		"Plan.API":            {value: schema.APIChat},
		"Plan.ExtraBody":      {value: map[string]any{"temperature": 0}},
		"Plan.URLs":           {value: []string{"localhost:1", "localhost:2"}, leftOut: setup},
		"Plan.Model":          {value: "other", leftOut: setup},
		"Plan.APIKey":         {value: "key", leftOut: "it is a secret"},
		"Plan.Headers":        {value: map[string]string{"X-Team": "blue"}, leftOut: "they may be secrets"},
		"Plan.MetricsURL":     {value: "localhost:9", leftOut: "it only watches"},
		"Plan.StallTimeout":   {value: time.Second, leftOut: "it only gives up on a silent server"},
		"Plan.Points":         {value: []Point{{}}, leftOut: which},
		"Plan.Repeat":         {value: 2, leftOut: "repeats are trials of one workload"},
		"Plan.Seed":           {value: uint64(7), leftOut: "it picks another sample of the same distributions"},
		"Plan.SLO":            {value: mustRules(t, "ttft_p99_ms<=9"), leftOut: "it judges replies and changes no request"},
		"Plan.FindMax":        {value: true, leftOut: which},
		"Plan.Fidelity":       {value: true, leftOut: "the probe lies outside the timed points"},
		"Plan.KVTokens":       {value: 9, leftOut: which},
		"Plan.IgnoreCapacity": {value: true, leftOut: which},
	}
	lengths := map[string]func(*Point){
		"Point.Input": nil, "Point.Output": nil,
		"Point.Turns": conversing, "Point.ThinkTime": conversing, "Point.ContextTokens": conversing,
	}
	for length, on := range lengths {
		for field, value := range map[string]any{"Tokens": 65, "Shape": ShapeLognormal, "StdDev": 5.0, "Min": 9, "Max": 99} {
			rules[length+"."+field] = fieldRule{value: value, on: on}
		}
	}
	return rules
}

// leafFields lists a struct's fields, and those of the structs in it, by path.
func leafFields(of reflect.Type, prefix string) (paths []string) {
	for field := range of.Fields() {
		if field.Type.Kind() == reflect.Struct {
			paths = append(paths, leafFields(field.Type, prefix+field.Name+".")...)
		} else {
			paths = append(paths, prefix+field.Name)
		}
	}
	return paths
}

func TestEveryFieldIsInTheWorkloadsIDOrSaysWhyNot(t *testing.T) {
	rules := fieldRules(t)
	for _, path := range leafFields(reflect.TypeFor[offer](), "") {
		rule, listed := rules[path]
		if !listed {
			t.Errorf("%s has no line in fieldRules: put it into the id in its kind's identify, or say why it is left out", path)
			continue
		}
		delete(rules, path)

		varying := Length{Tokens: 64, Shape: ShapeNormal, StdDev: 4}
		o := offer{Point: Point{Input: varying, Output: varying, Concurrency: 2, Rate: 2, PrefixTokens: 16}}
		if rule.on != nil {
			rule.on(&o.Point)
		}
		before := o.Point.Workload(o.Plan).WorkloadID
		field := reflect.ValueOf(&o).Elem()
		for name := range strings.SplitSeq(path, ".") {
			field = field.FieldByName(name)
		}
		if reflect.DeepEqual(field.Interface(), rule.value) {
			t.Errorf("%s is already %v", path, rule.value)
		}
		field.Set(reflect.ValueOf(rule.value))

		changed := o.Point.Workload(o.Plan).WorkloadID != before
		if !changed && rule.leftOut == "" {
			t.Errorf("%s does not change the workload's id, and its rule does not say why", path)
		}
		if changed && rule.leftOut != "" {
			t.Errorf("%s changes the workload's id, although %s", path, rule.leftOut)
		}
	}
	for path := range rules {
		t.Errorf("%s has a rule, but is no field", path)
	}
}

func TestWholeConversationsAreAnotherLoadThanASlice(t *testing.T) {
	idOf := func(conversations, requests int) string {
		p := talking(6, 4, conversations)
		p.Requests = requests
		return p.Workload(Plan{}).WorkloadID
	}
	if idOf(8, 0) == idOf(0, 48) || idOf(8, 0) != idOf(16, 0) || idOf(0, 48) != idOf(0, 0) {
		t.Error("the id does not follow how the turns are measured, and only that")
	}
}
