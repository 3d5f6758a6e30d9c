package aicr

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"perfdb/internal/judge"
	"perfdb/internal/text/lazy"
	"perfdb/schema"
)

// aicr sends this many tokens and asks for as many.
const tokens = 128

// defaultConcurrency is aicr's load per GPU where an overlay names none.
const defaultConcurrency = 256

// concurrencyPerGPU is 0 where the overlay does not say.
func (o *Overlay) concurrencyPerGPU() (int, error) {
	value, ok := o.performance.value(concurrencyName)
	if !ok {
		return 0, nil
	}
	n, err := strconv.Atoi(strings.TrimSpace(value))
	if err != nil || n <= 0 {
		return 0, fmt.Errorf("%s is %q, which aicr rejects; write a whole number above 0", concurrencyName, value)
	}
	return n, nil
}

// ChoosePoint returns the workload that stands for aicr's benchmark. It fails
// where the model, the GPU or every load is not the overlay's.
func (o *Overlay) ChoosePoint(setup schema.Setup, workloads []schema.Workload) (schema.Workload, error) {
	perGPU, err := o.concurrencyPerGPU()
	if err = errors.Join(err, o.fitsSetup(setup)); err != nil {
		return schema.Workload{}, err
	}
	seen := map[string]bool{}
	all := slices.DeleteFunc(slices.Clone(workloads), func(w schema.Workload) bool {
		repeated := seen[w.WorkloadID]
		seen[w.WorkloadID] = true
		return repeated
	})
	fitting := only(all, func(w schema.Workload) bool { return w.Phase == schema.PhaseServe })
	if len(fitting) == 0 {
		return schema.Workload{}, fmt.Errorf("aicr measures whole requests, and the runs have only %s", labels(all))
	}
	if perGPU > 0 {
		if fitting = only(fitting, func(w schema.Workload) bool { return mayBeLoad(w, setup, perGPU) }); len(fitting) == 0 {
			return schema.Workload{}, fmt.Errorf("the overlay's load is %d concurrent requests per GPU, and the runs have %s on %s GPUs; "+
				"measure at that load, or change %s", perGPU, labels(all), countText(setup.GPUCount), concurrencyName)
		}
	}
	for _, preferred := range []func(schema.Workload) bool{hasAicrLengths, func(w schema.Workload) bool { return w.Rate == nil }} {
		if some := only(fitting, preferred); len(some) > 0 {
			fitting = some
		}
	}
	if len(fitting) > 1 {
		return schema.Workload{}, fmt.Errorf("aicr gates one point, and any of %s could be it; "+
			"set %s in the overlay, or give baseline --concurrency", labels(fitting), concurrencyName)
	}
	return fitting[0], nil
}

func only(workloads []schema.Workload, wanted func(schema.Workload) bool) []schema.Workload {
	return slices.DeleteFunc(slices.Clone(workloads), func(w schema.Workload) bool { return !wanted(w) })
}

func labels(workloads []schema.Workload) string {
	const most = 6
	var texts []string
	for _, w := range workloads[:min(len(workloads), most)] {
		texts = append(texts, w.Label())
	}
	if len(workloads) > most {
		texts = append(texts, "…")
	}
	return strings.Join(texts, ", ")
}

func countText(n *int) string {
	if n == nil {
		return "an unknown number of"
	}
	return strconv.Itoa(*n)
}

// mayBeLoad allows what is unknown.
func mayBeLoad(w schema.Workload, setup schema.Setup, perGPU int) bool {
	switch {
	case w.Rate != nil:
		return false
	case w.Concurrency == nil:
		return true
	case setup.GPUCount == nil:
		return *w.Concurrency%perGPU == 0
	}
	return *w.Concurrency == perGPU**setup.GPUCount
}

func hasAicrLengths(w schema.Workload) bool {
	near := func(n *int) bool { return n == nil || max(*n-tokens, tokens-*n) <= tokens/20 }
	return near(w.InputTokens) && near(w.OutputTokens)
}

func (o *Overlay) fitsSetup(setup schema.Setup) error {
	if model, ok := o.performance.value(modelName); ok && setup.Model != "" && !judge.SameModel(model, setup.Model) {
		return fmt.Errorf("the overlay's model is %s, and the runs measured %s; measure that model, or change %s", model, setup.Model, modelName)
	}
	if gpu := o.criteria.Accelerator; gpu != "" && gpu != "any" && setup.GPU != "" && !strings.Contains(words(setup.GPU), words(gpu)) {
		return fmt.Errorf("the overlay's accelerator is %s, and the runs were on %s; measure on that hardware", gpu, setup.GPU)
	}
	return nil
}

var word = lazy.MustCompile(`[a-z]+|[0-9]+`)

// words spaces a name out, so that "b200" is found in "NVIDIA B200-SXM" and not in "GB200".
func words(name string) string {
	return " " + strings.Join(word.FindAllString(strings.ToLower(name), -1), " ") + " "
}

// unverifiable names what the overlay demands and the runs do not record.
func (o *Overlay) unverifiable(setup schema.Setup, w schema.Workload) error {
	var unknown []string
	if _, ok := o.performance.value(modelName); ok && setup.Model == "" {
		unknown = append(unknown, "model")
	}
	if _, ok := o.performance.value(concurrencyName); ok {
		if setup.GPUCount == nil {
			unknown = append(unknown, "gpu_count")
		}
		if w.Concurrency == nil {
			unknown = append(unknown, "concurrency")
		}
	}
	if len(unknown) == 0 {
		return nil
	}
	return fmt.Errorf("the runs' %s is unknown, so their model and load may not be the overlay's; state it with perfdb tag, or at import",
		strings.Join(unknown, " and "))
}

// otherMethod warns where runs were not measured as aicr measures.
func otherMethod(w schema.Workload, sources []string) []string {
	var warnings []string
	if !hasAicrLengths(w) {
		warnings = append(warnings, fmt.Sprintf("aicr measures 128 tokens in and 128 out, and these numbers are for %s", w.Label()))
	}
	if w.API == schema.APICompletions {
		warnings = append(warnings, "aicr measures the chat API, and these numbers are for completions; measure with --api chat")
	}
	if others := slices.DeleteFunc(slices.Clone(sources), func(s string) bool { return strings.HasPrefix(s, "aicr") }); len(others) > 0 {
		warnings = append(warnings, fmt.Sprintf("aicr measures with AIPerf, through Dynamo and with repeated prompts, "+
			"and these numbers come from %s; aicr's own logs, imported, are the soundest", strings.Join(others, " and ")))
	}
	return warnings
}
