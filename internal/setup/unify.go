package setup

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"perfdb/internal/setup/launch"
	"perfdb/internal/text/gpu"
	"perfdb/schema"
)

// Unify gives the runs that are one config, or one setup, the id of the newest of
// them. Stored ids never change, so a server that ran both before and after perfdb
// learnt to read more of its launch has two of each. Whatever groups runs by
// config_id or setup_id calls this first, oldest first. A run whose ids change is replaced by a copy,
// as is one whose GPU count or model the first release misread.
func Unify(runs [][]schema.Result) {
	Recount(runs)
	hasOtherIDs := func(rows []schema.Result) bool {
		return rows[0].ConfigID != runs[0][0].ConfigID || rows[0].SetupID != runs[0][0].SetupID
	}
	if !slices.ContainsFunc(runs, hasOtherIDs) {
		return
	}
	configs := configIndex{
		read:     map[storedConfig]*schema.Setup{},
		later:    map[string][]*schema.Setup{},
		fits:     map[[2]*schema.Setup]bool{},
		upgrades: upgrades{became: map[string]string{}, taken: map[[2]string]bool{}},
	}
	configIDs := map[string]string{}
	setupIDs := map[stack]string{}
	for at, rows := range slices.Backward(runs) {
		stored := &rows[0].Setup
		config := configs.idOf(rows[0].Name, stored)
		configID := firstSeen(configIDs, config, stored.ConfigID)
		setupID := firstSeen(setupIDs, stackOf(config, stored), stored.SetupID)
		if configID == stored.ConfigID && setupID == stored.SetupID {
			continue
		}
		rows = slices.Clone(rows)
		runs[at] = rows
		for i := range rows {
			rows[i].ConfigID, rows[i].SetupID = configID, setupID
		}
	}
}

// SameConfig is Unify for two setups, in either order.
func SameConfig(a, b schema.Setup) bool {
	if a.ConfigID == b.ConfigID {
		return true
	}
	read := readAlike([]schema.Setup{a, b})
	return read[0].ConfigID == read[1].ConfigID
}

// SameSetup is SameConfig on one software stack.
func SameSetup(a, b schema.Setup) bool {
	return a.SetupID == b.SetupID || stackOf("", &a) == stackOf("", &b) && SameConfig(a, b)
}

func firstSeen[K comparable](seen map[K]string, key K, id string) string {
	if first, known := seen[key]; known {
		return first
	}
	seen[key] = id
	return id
}

// A stack is what a setup_id stands for.
type stack struct{ config, version, commit, image, driver string }

func stackOf(config string, s *schema.Setup) stack {
	commit := strings.ToLower(s.EngineCommit[:min(len(s.EngineCommit), 7)])
	return stack{config, versionOf(s), commit, s.Image, s.Driver}
}

// versionOf allows for an image whose tag was not yet understood.
func versionOf(s *schema.Setup) string {
	if s.EngineVersion != "" || s.Image == "" {
		return s.EngineVersion
	}
	return submatch(releaseTag, s.Image)
}

// A configIndex meets runs newest first, and reads each stored config only once.
type configIndex struct {
	read     map[storedConfig]*schema.Setup
	later    map[string][]*schema.Setup // by name, the configs that were read in full; the last ran soonest
	fits     map[[2]*schema.Setup]bool  // the answers of mayBe
	upgrades upgrades
}

type storedConfig struct {
	id     string
	inPart bool
}

// idOf returns the config_id that a run would get today.
func (c *configIndex) idOf(name string, stored *schema.Setup) string {
	key := storedConfig{stored.ConfigID, readInPart(stored)}
	own := c.read[key]
	if own == nil {
		own = new(reread(*stored))
		c.read[key] = own
	}
	later := c.later[name]
	if !key.inPart {
		later = slices.DeleteFunc(later, func(other *schema.Setup) bool { return other == own })
		c.later[name] = append(later, own)
		return c.upgrades.follow(own, later)
	}
	if slices.ContainsFunc(later, func(other *schema.Setup) bool { return other.ConfigID == own.ConfigID }) {
		return own.ConfigID
	}
	for _, other := range slices.Backward(later) {
		pair := [2]*schema.Setup{own, other}
		if _, asked := c.fits[pair]; !asked {
			c.fits[pair] = mayBe(own, other)
		}
		if c.fits[pair] {
			return c.upgrades.follow(other, nil)
		}
	}
	return own.ConfigID
}

// readInPart reports whether a setup may lack what perfdb would have learnt of it today.
func readInPart(s *schema.Setup) bool {
	return s.Origins["config_id"] != schema.OriginSecondRules
}

// reread returns a stored setup under today's names and rules.
func reread(s schema.Setup) schema.Setup {
	s.Flags = launch.Respell(s.Engine, s.Flags)
	s.EngineVersion = versionOf(&s)
	s.GPU = gpu.Name(s.GPU)
	return reidentified(s)
}

// reidentified gives a setup the ids that it has under any spelling of its GPU.
func reidentified(s schema.Setup) schema.Setup {
	name := s.GPU
	s.GPU = gpu.Key(name)
	s.ConfigID = ""
	s.Identify()
	s.GPU = name
	return s
}

// mayBe reports whether a setup that was read in part contradicts nothing in a fuller one.
func mayBe(partial, full *schema.Setup) bool {
	return completed(*partial, full).ConfigID == full.ConfigID
}

// completed takes from a fuller setup what the first release could fail to learn.
func completed(s schema.Setup, full *schema.Setup) schema.Setup {
	if s.LaunchCmd == "" && !isReported(full) { // only the user knew more
		return s
	}
	s.Flags, s.Env = withValuesOf(full.Flags, s.Flags), withValuesOf(full.Env, s.Env)
	if isReported(full) && !hasFlagsOfItsLaunch(&s) {
		s.Flags = overlay(full.Flags, s.Flags)
	}
	if isReported(full) || full.Origins["tp"] == OriginFingerprint {
		s.TP, s.DP, s.PP = cmp.Or(s.TP, full.TP), cmp.Or(s.DP, full.DP), cmp.Or(s.PP, full.PP)
	}
	s.Engine = cmp.Or(s.Engine, full.Engine)
	s.Model = cmp.Or(s.Model, full.Model)
	s.Quantization = cmp.Or(s.Quantization, full.Quantization)
	s.GPUCount = cmp.Or(s.GPUCount, full.GPUCount)
	unrecorded := maps.Clone(full.Env)
	maps.DeleteFunc(unrecorded, func(name, _ string) bool { return schema.VariableWasRecorded(name) })
	s.Env = overlay(unrecorded, s.Env)
	return reidentified(s)
}

// readAlike rereads setups, and completes each that may be one of the fuller among them.
func readAlike(setups []schema.Setup) []schema.Setup {
	read := make([]schema.Setup, len(setups))
	for i, s := range withComparableHashes(setups) {
		read[i] = reread(s)
	}
	for i := range read {
		at := slices.IndexFunc(read, func(full schema.Setup) bool {
			return readInPart(&read[i]) && !readInPart(&full) && mayBe(&read[i], &full)
		})
		if at >= 0 {
			read[i] = completed(read[i], &read[at])
		}
	}
	return read
}
