package setup

import (
	"slices"

	"perfdb/internal/setup/launch"
	"perfdb/internal/text/secret"
	"perfdb/internal/text/shell"
	"perfdb/schema"
)

const originSweep = "sweep"

// Override applies the arguments that a sweep added to vLLM's command. They win
// over the command itself, which is the same for all of the sweep's setups.
func Override(setup *schema.Setup, args []string) error {
	if len(args) == 0 {
		return nil
	}
	parsed, err := launch.ParseArgs(slices.Concat([]string{"vllm", "serve"}, args), nil)
	if err != nil {
		return err
	}
	command := &Command{Command: parsed, Origin: originSweep}
	swept := forget(command.explicit(), func(column, _ string) bool {
		return column == "engine" || column == "launch_cmd" || column == "env"
	})
	swept = Merge(swept, From(originSweep, schema.Setup{Quantization: PrecisionOfMethod(parsed.Flags["quantization"])}))
	swept.Flags = overlay(setup.Flags, swept.Flags)
	resized := swept.TP != nil || swept.DP != nil || swept.PP != nil
	rest := forget(*setup, func(column, origin string) bool {
		return isDerived(column, origin) || resized && column == "gpu_count" && origin != OriginUser
	})
	if rest.LaunchCmd != "" {
		for _, arg := range args {
			rest.LaunchCmd += " " + shell.Quote(arg)
		}
		rest.LaunchCmd = secret.Redact(rest.LaunchCmd)
	}
	*setup = derive(Merge(swept, rest))
	return nil
}
