package setup

import (
	"fmt"
	"strings"

	"perfdb/schema"
)

// MissingTags are the tags that a comparison will lack, with the flags that give them.
type MissingTags struct {
	Names, Flags []string
}

// Missing lists what a setup lacks. A simulated one lacks nothing.
func Missing(setup schema.Setup) MissingTags {
	var missing MissingTags
	onGPU := !OnCPU(setup.Flags, setup.Env)
	for _, tag := range []struct {
		missing    bool
		name, flag string
	}{
		{setup.LaunchCmd == "" && (len(setup.Flags) == 0 || isReported(&setup)),
			"launch flags", "--launch-cmd (or --setup-from)"},
		{setup.GPU == "" && onGPU, "GPU", "--gpu"},
		{setup.GPUCount == nil && onGPU, "GPU count", "--gpus"},
		{setup.Quantization == "", "quantization", "--quantization"},
		{setup.EngineVersion == "" && setup.EngineCommit == "", "engine commit", "--engine-commit"},
	} {
		if tag.missing && setup.Engine != schema.EngineSim {
			missing.Names = append(missing.Names, tag.name)
			missing.Flags = append(missing.Flags, tag.flag)
		}
	}
	return missing
}

// Hint says how to give the tags next time, or is "" where none is missing.
func (m MissingTags) Hint() string {
	if len(m.Names) == 0 {
		return ""
	}
	return fmt.Sprintf("not found: %s; give %s, or use `perfdb tag` later",
		strings.Join(m.Names, ", "), strings.Join(m.Flags, ", "))
}
