package setup

import (
	"testing"

	"perfdb/schema"
)

// remoteRun is a run on a vLLM that reports these settings, as pairs of name and value.
func remoteRun(version string, settings ...string) []schema.Result {
	observed := Observed{
		Server:   From("/v1/models", schema.Setup{Engine: "vllm", Model: "org/m", EngineVersion: version}),
		Settings: map[string]string{},
	}
	for i := 0; i < len(settings); i += 2 {
		observed.Settings[settings[i]] = settings[i+1]
	}
	found, _ := Combine(Stated{}, observed)
	return []schema.Result{{Run: schema.Run{Name: "nightly"}, Setup: found}}
}

// sglangImport is a file's run as it was read before and is read now.
func sglangImport(requests string, withCommand bool) []schema.Result {
	row := schema.Result{Setup: schema.Setup{Engine: "sglang", Model: "org/m", TP: new(2), DP: new(1), PP: new(1)}}
	row.Flags = map[string]string{"max-running-requests": requests, "page-size": "1"}
	if withCommand {
		SGLangCommand("--model-path org/m --tp 2 --enable-metrics --max-running-requests " + requests).AddTo(&row.Setup)
	}
	Fill(&row.Setup, Stated{})
	return []schema.Result{row}
}

func TestLearningWhatAServerReportsKeepsItsHistory(t *testing.T) {
	const caching = "enable-prefix-caching"
	unread := remoteRun("1")
	on, off := remoteRun("1", caching, "true"), remoteRun("1", caching, "false")
	hashed := func(version, hash string) []schema.Result { return remoteRun(version, caching, "true", HashFlag, hash) }
	for name, c := range map[string]struct {
		runs [][]schema.Result
		want string
	}{
		"the next that reports":   {[][]schema.Result{unread, unread, on, off}, "0001"},
		"not one that was stated": {[][]schema.Result{unread, today("nightly", "vllm serve org/m --max-num-seqs 8")}, "01"},
		"across upgrades":         {[][]schema.Result{unread, hashed("1", "a"), hashed("2", "b"), hashed("3", "c")}, "0000"},
		"one hash a version":      {[][]schema.Result{hashed("1", "a"), hashed("1", "b"), hashed("2", "c")}, "011"},
		"an upgrade and a change": {[][]schema.Result{hashed("1", "a"), remoteRun("2", caching, "false", HashFlag, "b")}, "01"},
		"imports":                 {[][]schema.Result{sglangImport("4", false), sglangImport("8", false), sglangImport("8", true)}, "011"},
	} {
		first, last := c.runs[0][0].Setup, c.runs[len(c.runs)-1][0].Setup
		if len(c.runs) == 2 && SameConfig(first, last) {
			t.Errorf("%s: the pair is one config", name)
		}
		if got := groups(c.runs...); got != c.want {
			t.Errorf("%s: the configs are %s, want %s", name, got, c.want)
		}
	}
	if differences := Differences(unread[0].Setup, on[0].Setup); len(differences) > 0 || !SameSetup(unread[0].Setup, on[0].Setup) {
		t.Errorf("what was only learnt is a difference: %v", differences)
	}
	if differences := Differences(hashed("1", "a")[0].Setup, hashed("2", "b")[0].Setup); len(differences) != 1 {
		t.Errorf("an upgrade differs in %v", differences)
	}
	if SameConfig(hashed("1", "a")[0].Setup, hashed("1", "b")[0].Setup) {
		t.Error("two hashes of one version are one config")
	}
}
