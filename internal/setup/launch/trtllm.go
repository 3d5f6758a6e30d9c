package launch

import (
	"fmt"
	"maps"
	"slices"
)

var trtllmAliases = map[string]string{
	"--cp-size": "context-parallel-size", "--extra-llm-api-options": configFlag,
	"-c": configFlag, "--config-file": configFlag,
}

const disaggregated = "disaggregated"

// IsDisaggregated reports whether the command is `trtllm-serve disaggregated`:
// a front end, whose file lists its prefill and decode workers.
func (c *Command) IsDisaggregated() bool {
	return c.Engine == TRTLLM && c.Flags[disaggregated] == "true"
}

// takeSubcommand returns the arguments without one, which would pass for the model.
func (f *flagSet) takeSubcommand(args []string) []string {
	if f.engine != TRTLLM || len(args) == 0 || args[0] != disaggregated {
		return args
	}
	f.values[disaggregated] = "true"
	return args[1:]
}

// flattenDisaggregated gives the decode workers' settings plain names, and the prefill workers' a prefix.
func flattenDisaggregated(file map[string]any) map[string]any {
	prefill, _ := file["context_servers"].(map[string]any)
	decode, _ := file["generation_servers"].(map[string]any)
	settings := maps.Clone(file)
	for _, name := range []string{"context_servers", "generation_servers", "hostname"} {
		delete(settings, name)
	}
	for _, size := range []string{"tensor_parallel_size", "pipeline_parallel_size", "context_parallel_size"} {
		settings["prefill."+size] = file[size]
	}
	for name, value := range prefill {
		settings["prefill."+name] = value
	}
	maps.Copy(settings, decode)
	settings["prefill.replicas"] = instances(prefill)
	settings["decode.replicas"] = instances(decode)
	for _, name := range []string{"urls", "num_instances"} {
		delete(settings, name)
		delete(settings, "prefill."+name)
	}
	return settings
}

func instances(workers map[string]any) any {
	if number, given := workers["num_instances"]; given {
		return number
	}
	return 1
}

// contradictions names what trtllm-serve is told twice. Its releases differ in which wins.
func contradictions(typed, file map[string]string) []string {
	var doubts []string
	for _, name := range slices.Sorted(maps.Keys(typed)) {
		if inFile := file[name]; inFile != "" && inFile != typed[name] {
			doubts = append(doubts, fmt.Sprintf("--%s is %s in the command, which is recorded, and %s in its options "+
				"file, which wins in older releases of TensorRT-LLM; set it in one place", name, typed[name], inFile))
		}
	}
	return doubts
}
