package launch

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"perfdb/internal/text/secret"
	"perfdb/schema"
)

const trimmedMark = "# perfdb keeps only the server's command of a script"

// serverVariable matches those that say how a server runs, beside those that affect its speed.
var serverVariable = regexp.MustCompile(`^(HF|HUGGING_?FACE|TRANSFORMERS|VLLM|SGLANG|SGL|TRTLLM|TLLM|DYN|LMCACHE|` +
	`NCCL|CUDA|NVIDIA|HIP|ROCR|TORCH|PYTORCH|TRITON|RAY|GLOO|LLAMA)_|^(LD_LIBRARY_PATH|LD_PRELOAD|PYTHONPATH)$`)

func isServers(variable string) bool {
	return schema.VariableAffectsSpeed(variable) || serverVariable.MatchString(variable)
}

// stored returns what may be kept of a script. Its other lines log in and fetch
// things, with secrets that no pattern could find, so they go.
func (s *script) stored(text string, chosen Command, known *secret.Values) string {
	servers := s.servers(chosen)
	if !s.hasMoreThan(servers) {
		return secret.Redact(text)
	}
	var lines []string
	if content, written := s.files[s.configFile]; written {
		lines = append(lines, "cat > "+join([]string{s.configFile})+" <<'EOF'", strings.TrimSuffix(content, "\n"), "EOF")
	}
	for _, server := range servers {
		var words []string
		for _, name := range slices.Sorted(maps.Keys(server.env)) {
			if isServers(name) || slices.Contains(server.words, name) { // as in docker run -e NAME
				words = append(words, name+"="+join([]string{secret.RedactPair(name, server.env[name])}))
			}
		}
		lines = append(lines, strings.Join(append(words, join(secret.RedactArgs(server.words))), " "))
	}
	return secret.Redact(known.ScrubName(strings.Join(append(lines, trimmedMark), "\n")))
}

// secrets returns those of a script, which stand without their names once its variables are expanded.
func (s *script) secrets(text string) *secret.Values {
	var known secret.Values
	known.AddCommand(text, func(name string) string { return s.values[name] })
	return &known
}

// servers returns the calls that start a server or, where none is known, the one that was taken for it.
func (s *script) servers(chosen Command) []call {
	if chosen.Engine == "" {
		return []call{s.chosen}
	}
	return slices.DeleteFunc(slices.Clone(s.calls), func(c call) bool {
		command, err := parseWords(c.words, c.env)
		return err != nil || command.Engine == ""
	})
}

// hasMoreThan reports whether the script has other commands, or variables that its servers do not use.
func (s *script) hasMoreThan(servers []call) bool {
	others := len(s.calls) - len(servers)
	if _, written := s.files[s.configFile]; written {
		others--
	}
	if others > 0 {
		return true
	}
	for name := range s.values {
		named := regexp.MustCompile(`\b` + name + `\b[^=]`) // a shell's name needs no quoting
		if !isServers(name) && !named.MatchString(s.source+"\n") {
			return true
		}
	}
	return false
}

// Trim returns what may be stored of a command that starts a server. Where it
// shows no server that perfdb knows, nothing says what could go.
func Trim(text string) string {
	command, err := Parse(text)
	if err != nil || command.Engine == "" || !strings.HasSuffix(command.Text, trimmedMark) {
		return secret.Redact(text)
	}
	return command.Text
}
