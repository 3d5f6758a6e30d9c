package setup

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"perfdb/internal/setup/launch"
	"perfdb/schema"
)

const (
	// OriginReported is that of the flags, and of SGLang's command, that an endpoint gives of itself.
	OriginReported = "server's report"
	// OriginFingerprint is that of what vLLM's system_fingerprint shows.
	OriginFingerprint = "system_fingerprint"

	// HashFlag holds the hash in that fingerprint. It is no flag of vLLM's: it stands for
	// those that affect compilation, which a remote server shows in no other way.
	HashFlag = "compile-hash"

	epFlag = "enable-expert-parallel"
)

// Of SGLang's hundreds of settings, those that people tune. Its server info cannot
// tell a choice from a default, and some, such as the seed, differ at each launch.
var sglangTunables = strings.Fields(`attention_backend chunked_prefill_size context_length cuda_graph_max_bs
	disable_cuda_graph disable_overlap_schedule disable_radix_cache disaggregation_mode dtype enable_dp_attention
	enable_hierarchical_cache enable_mixed_chunk enable_torch_compile ep_size max_prefill_tokens max_running_requests
	max_total_tokens mem_fraction_static moe_a2a_backend moe_runner_backend page_size quantization schedule_policy
	speculative_algorithm speculative_eagle_topk speculative_num_draft_tokens speculative_num_steps stream_interval`)

// SGLangSettings returns, as flags, what is tuned in SGLang's server info. The
// ids of imported runs hash them, so the list cannot grow.
func SGLangSettings(valueOf func(setting string) string) map[string]string {
	var flags map[string]string
	for _, name := range sglangTunables {
		if value := valueOf(name); value != "" && value != "false" {
			flags = overlay(flags, map[string]string{strings.ReplaceAll(name, "_", "-"): value})
		}
	}
	return flags
}

const longestReportedCommand = 16 << 10

// SGLangCommand reads the launch_command of SGLang's server info, which is its
// arguments joined by spaces, without quotes. It is nil where there is none.
func SGLangCommand(arguments string) *Command {
	if strings.TrimSpace(arguments) == "" || len(arguments) > longestReportedCommand {
		return nil
	}
	argv := []string{"sglang", "serve"}
	for word := range strings.FieldsSeq(arguments) {
		last := &argv[len(argv)-1]
		if strings.HasPrefix(*last, "{") && !json.Valid([]byte(*last)) && !strings.HasPrefix(word, "--") {
			*last += " " + word
		} else {
			argv = append(argv, word)
		}
	}
	command, err := launch.ParseArgs(argv, nil)
	if err != nil {
		return nil
	}
	return &Command{Command: command, Origin: OriginReported}
}

// AddTo gives its text and flags to a setup that has SGLangSettings. These stay
// as they are, so that the setup still fits those that had nothing else.
func (c *Command) AddTo(setup *schema.Setup) {
	setup.LaunchCmd = c.Text
	setup.Flags = overlay(c.Flags, setup.Flags)
	setup.Origins = overlay(setup.Origins, map[string]string{"launch_cmd": c.Origin, "flags": c.Origin})
}

// reportedFlags tells servers apart where no command shows an engine's flags.
func (o Observed) reportedFlags(command *Command) schema.Setup {
	if command != nil && command.Engine != "" || o.Server.Engine == launch.Sim {
		return schema.Setup{}
	}
	return From(OriginReported, schema.Setup{Flags: overlay(o.Flags, o.Settings)})
}

func isReported(s *schema.Setup) bool {
	return s.Origins["flags"] == OriginReported
}

// hasFlagsOfItsLaunch is false where the flags are only some settings from a file,
// or none, or leave the rest to a --config that was not read.
func hasFlagsOfItsLaunch(s *schema.Setup) bool {
	return s.LaunchCmd != "" && len(s.Flags) > 0 && s.Flags["config"] == "" &&
		s.Origins["flags"] == s.Origins["launch_cmd"]
}

// A Fingerprint is the parallel layout in vLLM's system_fingerprint. The zero value
// is a server without any, or one under --fingerprint-mode hash.
type Fingerprint struct {
	TP, PP, DP int // 0 where it is left out
	EP         bool
}

// FingerprintConflict says where the launch that the user gave cannot be the one
// that made the fingerprint, or is "".
func (o Observed) FingerprintConflict(stated Stated) string {
	given, _ := stated.launch() // Combine warns of a command that cannot be read
	if o.Fingerprint == nil || given == nil {
		return ""
	}
	mayHideLayout := !given.whole() || cmp.Or(given.Flags["fingerprint-mode"], "full") != "full"
	if *o.Fingerprint == (Fingerprint{}) && mayHideLayout {
		return ""
	}
	var differences []string
	for _, part := range []struct{ name, flag, served, unset string }{
		{"tp", tpFlag, strconv.Itoa(max(o.Fingerprint.TP, 1)), "1"},
		{"pp", ppFlag, strconv.Itoa(max(o.Fingerprint.PP, 1)), "1"},
		{"dp", dpFlag, strconv.Itoa(max(o.Fingerprint.DP, 1)), "1"},
		{"expert parallelism", epFlag, strconv.FormatBool(o.Fingerprint.EP), "false"},
	} {
		value, isSet := given.Flags[part.flag]
		if !isSet && given.whole() {
			value = part.unset
		}
		if literal(value) != "" && value != part.served {
			differences = append(differences, fmt.Sprintf("%s %s, not %s", part.name, part.served, value))
		}
	}
	if len(differences) == 0 {
		return ""
	}
	return "the launch that you gave is not the one that served: the server's system_fingerprint says " +
		strings.Join(differences, "; ")
}
