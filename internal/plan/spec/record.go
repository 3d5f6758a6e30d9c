package spec

import (
	"encoding/json"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"perfdb/internal/setup/launch"
	"perfdb/internal/text/compact"
	"perfdb/internal/text/input"
	"perfdb/internal/text/lazy"
	"perfdb/internal/text/secret"
	"perfdb/schema"
)

const keyRecorded = "recorded"

// Recorded is what a stored spec says of how its run came about. Its commands
// are for a reader, and are never run.
type Recorded struct {
	Start   string `json:"start,omitempty"`
	Stop    string `json:"stop,omitempty"`
	SweepID string `json:"sweep_id,omitempty"` // shared by the runs of one sweep
	Variant string `json:"variant,omitempty"`  // this run's Variant.Label
	Place   int    `json:"place,omitempty"`    // of that variant in the sweep, from 0; each plan sets it anew

	// TookOver has the ids of the runs that this one resumed, the first one first.
	TookOver []string `json:"took_over,omitempty"`

	// Study is set in a launch of tune or bisect, whose Place counts the launches before it.
	Study *Study `json:"study,omitempty"`
}

// A Study is what tune or bisect needs, beside the spec, to go on.
type Study struct {
	Command string            `json:"command"`
	Options map[string]string `json:"options,omitempty"` // the command's own flags
	// Process is shared by the launches that were made in one go, with no --resume between them.
	Process string `json:"process,omitempty"`
}

func readRecorded(n input.Node) Recorded {
	return Recorded{
		Start: n.Get("start").Text, Stop: n.Get("stop").Text,
		SweepID: n.Get("sweep_id").Text, Variant: n.Get("variant").Text,
	}
}

// RecordedOf reads only that part of a stored run's spec, which is quick enough for a whole warehouse.
func RecordedOf(row schema.Result) Recorded {
	var stored struct{ Recorded Recorded }
	_ = json.Unmarshal([]byte(row.Spec), &stored) // a run without a spec has recorded nothing
	return stored.Recorded
}

// JSON returns the spec without its secrets, as Parse reads it.
func (s Spec) JSON() string {
	object := s.top.object(func(key Key) bool { return key.Group != GroupWorkload })
	var workloads []any
	for _, workload := range s.inherited() {
		workloads = append(workloads, withDefaults(workload).object(func(Key) bool { return true }))
	}
	object["workloads"] = workloads
	if recorded := s.Recorded; !reflect.ValueOf(recorded).IsZero() {
		recorded.Start = launch.Trim(recorded.Start)
		recorded.Stop = secret.Redact(recorded.Stop)
		recorded.Variant = secret.Redact(recorded.Variant)
		object[keyRecorded] = recorded
	}
	return compact.Text(object) // it holds only text and JSON that was checked
}

func (s settings) object(include func(Key) bool) map[string]any {
	object := map[string]any{}
	for _, key := range Keys {
		texts := key.public(s[key.Name].texts)
		if len(texts) == 0 || !include(key) {
			continue
		}
		var values []any
		for _, text := range texts {
			if key.namesFile(text) {
				text, _ = filepath.Abs(text) // so that --resume works from any folder
			}
			values = append(values, key.jsonValue(text))
		}
		object[key.FileName()] = values[0]
		if key.Kind == List || key.Kind == Pairs {
			object[key.FileName()] = values
		}
	}
	return object
}

var jsonNumber = lazy.MustCompile(`^(0|[1-9]\d*)(\.\d+)?$`)

func (k Key) jsonValue(text string) any {
	switch {
	case (k.Kind == Number || k.Kind == List) && jsonNumber.MatchString(text),
		k.Kind == Object && json.Valid([]byte(text)):
		return json.RawMessage(text)
	case k.Kind == Switch:
		on, _ := input.ParseSwitch(text) // Job has refused any other word
		return on
	}
	return text
}

// public returns the texts as they may be stored or shown.
func (k Key) public(texts []string) []string {
	// A stored run may come from anyone, so it never names a bucket to write to.
	if k.Name == keyAPIKey || k.Name == keyPush || k.Name == keySetupFrom && !slices.ContainsFunc(texts, k.namesFile) {
		return nil
	}
	var public []string
	for _, text := range texts {
		name, value, isPair := cutHeader(text)
		switch {
		case k.Name == keyHeader && isPair:
			text = name + ": " + secret.RedactPair(name, value)
		case k.isURL():
			text = secret.RedactURL(text)
		case k.Name == keyLaunchCmd:
			text = launch.Trim(text)
		case k.Kind == Object:
			text = string(secret.RedactJSON([]byte(text)))
		case k.Group == GroupSetup || k.Group == GroupExperiment:
			text = secret.Redact(text)
		}
		public = append(public, text)
	}
	return public
}

// Command returns a `perfdb run` line, without secrets, that offers the same
// load under a name. It leaves out where the server was and what it ran on.
func (s Spec) Command(name string) string {
	workloads := s.inherited()
	for i := range workloads {
		workloads[i] = withDefaults(workloads[i])
	}
	var flags []string
	if name != "" {
		flags = append(flags, "--name "+quote(name))
	}
	stages := make([][]string, len(workloads))
	for _, key := range Keys {
		texts := key.public(s.top[key.Name].texts)
		switch {
		case key.Group == GroupWorkload:
			texts = workloads[0][key.Name].texts
			differs := func(w settings) bool { return !slices.Equal(w[key.Name].texts, texts) }
			if slices.ContainsFunc(workloads, differs) {
				key.addToStages(stages, workloads)
				continue
			}
		case !key.isOfLoad():
			continue
		}
		flags = append(flags, key.flags(texts)...)
	}
	if len(stages) > 1 {
		for _, stage := range stages {
			flags = append(flags, "--stage "+quote(strings.Join(stage, " ")))
		}
	}
	return wrap("perfdb run", flags)
}

func (k Key) addToStages(stages [][]string, workloads []settings) {
	for i, workload := range workloads {
		if !workload.has(k.Name) {
			continue
		}
		value := strings.Join(workload[k.Name].texts, ",")
		if strings.ContainsAny(value, " \"'`") {
			value = strconv.Quote(value)
		}
		stages[i] = append(stages[i], k.Name+"="+value)
	}
}

func (k Key) flags(texts []string) []string {
	if k.Kind == List && len(texts) > 0 {
		texts = []string{strings.Join(texts, ",")}
	}
	var flags []string
	for _, text := range texts {
		on, _ := input.ParseSwitch(text)
		switch {
		case k.Kind == Switch && on:
			flags = append(flags, "--"+k.Name)
		case k.Kind == Switch, k.Name == keyPhase && text == schema.PhaseServe: // the defaults go without saying
		default:
			flags = append(flags, "--"+k.Name+" "+quote(text))
		}
	}
	return flags
}

// wrap continues a long command on further lines.
func wrap(command string, flags []string) string {
	const width = 96
	lines := []string{command}
	for _, flag := range flags {
		if last := &lines[len(lines)-1]; len(*last)+len(flag) < width {
			*last += " " + flag
		} else {
			lines = append(lines, "  "+flag)
		}
	}
	return strings.Join(lines, " \\\n")
}
