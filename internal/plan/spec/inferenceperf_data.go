package spec

import (
	"cmp"
	"fmt"
	"math"
	"strconv"

	"perfdb/runner"
)

func (c *config) data(data node) {
	c.checkKeys(data, "data.", "type path input_distribution output_distribution shared_prefix",
		"trace otel_trace_replay weka_trace_replay conversation_replay multimodal visionarena corpus_file_path synthetic_agentic use_chat_template")
	top, kind := c.spec.top, data.get("type")
	input, output := data.get("input_distribution"), data.get("output_distribution")
	switch kind.word() {
	case "random", "synthetic":
		if !input.isSet() || !output.isSet() {
			c.fail(kind, "data.type %s needs input_distribution and output_distribution", kind.text)
		}
		c.set(top, keyInput, input, c.length(input, 0))
		c.set(top, keyOutput, output, c.length(output, 0))
		if kind.word() == "synthetic" {
			c.set(top, keyDataset, kind, runner.DatasetText)
		}
	case "shared_prefix":
		c.sharedPrefix(data.get("shared_prefix"))
	case "sharegpt":
		if !data.get("path").isSet() {
			c.refuse(kind, "data.type shareGPT without data.path", "perfdb downloads nothing, so name the file")
		}
		if input.isSet() || output.isSet() {
			c.refuse(kind, "a distribution over data.type shareGPT", "remove it to send the file's own lengths")
		}
		c.carry(top, keyDataset, data.get("path"))
	default:
		c.refuse(kind, "data.type "+cmp.Or(kind.text, "mock (the default)"), "use random, synthetic, shared_prefix or shareGPT")
	}
}

// length writes a count or a distribution, with offset tokens added, as parseLength reads it.
func (c *config) length(value node, offset int) string {
	if value.shape != mapping {
		return strconv.Itoa(int(c.number(value, 50)) + offset)
	}
	c.checkKeys(value, value.key+".", "type min max mean std_dev variance skew total_count", "")
	least, most := int(c.number(value.get("min"), 10))+offset, int(c.number(value.get("max"), 1024))+offset
	mean := int(math.Round(c.number(value.get("mean"), 512))) + offset
	deviation := c.number(value.get("std_dev"), 200)
	if variance := value.get("variance"); variance.isSet() {
		deviation = math.Sqrt(c.number(variance, 0))
	}
	bounds := fmt.Sprintf("%d..%d", max(1, least), most)
	shape := cmp.Or(value.get("type").word(), runner.ShapeNormal)
	switch {
	case shape == "fixed":
		return strconv.Itoa(mean)
	case shape == runner.ShapeUniform && least == most:
		return strconv.Itoa(least)
	case shape == runner.ShapeUniform:
		return bounds
	case shape != runner.ShapeNormal && shape != runner.ShapeLognormal:
		c.refuse(value.get("type"), value.key+".type "+shape, "use normal, lognormal, uniform or fixed")
	case mean < least || mean > most:
		c.fail(value, "%s: the mean is outside min and max, which are 10 and 1024 unless set", value.key)
	case deviation == 0 || least == most:
		return strconv.Itoa(mean)
	case shape == runner.ShapeLognormal && least > 0:
		c.note("%s: inference-perf shifts a lognormal by min; perfdb keeps its mean and deviation, and clamps", value.key)
	}
	return fmt.Sprintf("%s:%d:%s:%s", shape, mean, strconv.FormatFloat(deviation, 'f', -1, 64), bounds)
}

func (c *config) sharedPrefix(shared node) {
	c.checkKeys(shared, "data.shared_prefix.",
		"num_groups num_unique_system_prompts num_prompts_per_group num_users_per_system_prompt "+
			"system_prompt_len question_len output_len seed",
		"question_distribution output_distribution multimodal enable_multi_turn_chat")
	prefixLength := shared.get("system_prompt_len")
	if prefixLength.shape == mapping {
		c.refuse(prefixLength, "a distribution for data.shared_prefix.system_prompt_len", "give one length")
	}
	prefix := int(c.number(prefixLength, 100))
	groups := int(c.number(shared.get("num_groups"), c.number(shared.get("num_unique_system_prompts"), 10)))
	top := c.spec.top
	c.set(top, "prefix-tokens", prefixLength, strconv.Itoa(prefix))
	c.set(top, "prefix-groups", shared.get("num_groups"), strconv.Itoa(groups))
	c.set(top, keyInput, shared.get("question_len"), c.length(shared.get("question_len"), prefix))
	c.set(top, keyOutput, shared.get("output_len"), c.length(shared.get("output_len"), 0))
	c.note("perfdb gives every request a new question, where inference-perf repeats num_prompts_per_group of them")
}
