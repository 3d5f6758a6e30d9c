package tuning

import (
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"perfdb/internal/app/study"
	"perfdb/internal/judge"
	"perfdb/internal/judge/tuner"
	"perfdb/internal/setup/launch"
)

// batchLimits are the flags of vLLM, SGLang, TensorRT-LLM and the simulator that choose only which requests
// run together. Any other flag may choose another kernel or precision.
var batchLimits = []string{
	"max-num-seqs", "max-num-batched-tokens", "max-num-partial-prefills", "max-long-partial-prefills",
	"long-prefill-token-threshold", "gpu-memory-utilization", "kv-cache-memory-bytes", "scheduling-policy",
	"api-server-count", "stream-interval", "port",
	"max-running-requests", "max-total-tokens", "max-prefill-tokens", "chunked-prefill-size", "mem-fraction-static",
	"schedule-policy", "schedule-conservativeness",
	"kv-tokens", "max-batch-size", "max-num-tokens", "kv-cache-free-gpu-memory-fraction",
}

// MaxShiftOption is the key of --max-shift among a request's options.
const MaxShiftOption = "max-shift"

func maxShiftOf(options map[string]string) (judge.ShiftLimit, error) {
	if options[MaxShiftOption] == "" {
		return judge.ShiftLimit{}, nil
	}
	return judge.ParseShiftLimit(options[MaxShiftOption])
}

// addProbe turns the probe on where a swept value can change the answers, unless the user has chosen,
// and then says why. A resumed tuning goes on as it began, since its launches must be alike.
func addProbe(s *study.Study, space tuner.Space, request study.Request) (why string, err error) {
	isProbed := func() (bool, error) {
		plan, err := s.Plan(variantOf(space, space.Reference()))
		return err == nil && plan.Trials[0].Job.Fidelity, err
	}
	if asked, err := isProbed(); asked || err != nil || request.Earlier != nil {
		return "", err
	}
	switch variables := numericVariables(space, request.Start); {
	case request.Options[MaxShiftOption] != "":
		why = "Each launch is probed, for --max-shift."
	case len(variables) > 0:
		why = "Each launch is probed, since " + english.WordSeries(variables, "and") +
			" could change the answers; --fidelity=false turns that off."
	default:
		return "", nil
	}
	s.WithDefault("fidelity", "true")
	if allowed, err := isProbed(); !allowed {
		return "", err
	}
	return why, nil
}

// numericVariables returns, as "{kv}", the variables that are not known to leave the answers alone.
func numericVariables(space tuner.Space, start string) []string {
	var names []string
	for f, flag := range space.Flags {
		placeholder := "{" + flag.Name + "}"
		setup := space.Reference()
		reference := variantOf(space, setup).Fill(start)
		for setup[f] = 1; setup[f] < len(flag.Values); setup[f]++ {
			// A placeholder that changes no flag stands where the parser does not see what it does.
			if changedLimits(reference, variantOf(space, setup).Fill(start)) < max(1, strings.Count(start, placeholder)) {
				names = append(names, placeholder)
				break
			}
		}
	}
	return names
}

// changedLimits counts the batch limits in which two commands differ. It is 0 where they differ in anything else.
func changedLimits(first, second string) int {
	a, errA := launch.Parse(first)
	b, errB := launch.Parse(second)
	sameServer := a.Engine == b.Engine && a.Model == b.Model && a.Image == b.Image && maps.Equal(a.Env, b.Env)
	if errA != nil || errB != nil || !sameServer {
		return 0
	}
	changed := map[string]bool{}
	for _, flags := range []map[string]string{a.Flags, b.Flags} {
		for name := range flags {
			if a.Flags[name] == b.Flags[name] {
				continue
			}
			if !slices.Contains(batchLimits, name) {
				return 0
			}
			changed[name] = true
		}
	}
	return len(changed)
}
