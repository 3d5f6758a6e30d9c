package launch

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"perfdb/internal/text/lazy"
	"perfdb/internal/text/secret"
	"perfdb/schema"
)

const trimmedMark = "# perfdb keeps only the server's command of a script"

// serverVariable matches those that say how a server runs, beside those that affect its speed.
var serverVariable = lazy.MustCompile(`^(HF|HUGGING_?FACE|TRANSFORMERS|VLLM|SGLANG|SGL|TRTLLM|TLLM|DYN|LMCACHE|` +
	`NCCL|CUDA|NVIDIA|HIP|ROCR|TORCH|PYTORCH|TRITON|RAY|GLOO|LLAMA)_|^(LD_LIBRARY_PATH|LD_PRELOAD|PYTHONPATH)$`)

func isServers(variable string) bool {
	return schema.VariableAffectsSpeed(variable) || serverVariable.MatchString(variable)
}

// stored returns what may be kept of a script. Its other lines log in and fetch
// things, with secrets that no pattern could find, so they go.
func (s *script) stored(text string, known *secret.Values) string {
	if !s.hasMore() {
		return secret.Redact(text)
	}
	var lines []string
	if content, written := s.files[s.configFile]; written {
		lines = append(lines, "cat > "+join([]string{s.configFile})+" <<'EOF'", strings.TrimSuffix(content, "\n"), "EOF")
	}
	for _, server := range s.servers {
		var words []string
		for _, name := range slices.Sorted(maps.Keys(server.env)) {
			if isServers(name) || slices.Contains(server.words, name) { // as in docker run -e NAME
				words = append(words, name+"="+join([]string{secret.RedactPair(name, server.env[name])}))
			}
		}
		command, _ := trimInner(server.words)
		lines = append(lines, strings.Join(append(words, join(secret.RedactArgs(command))), " "))
	}
	return secret.Redact(known.ScrubName(strings.Join(append(lines, trimmedMark), "\n")))
}

// secrets returns those of a script, which stand without their names once its variables are expanded.
func (s *script) secrets(text string) *secret.Values {
	var known secret.Values
	known.AddCommand(text, func(name string) string { return s.values[name] })
	return &known
}

// trimInner trims the script that words give to a shell, and reports whether that changed it.
func trimInner(words []string) ([]string, bool) {
	for i, word := range words {
		script, isScript := shellScript(path.Base(word), words[i+1:])
		if !isScript {
			continue
		}
		kept, trimmed := strings.CutSuffix(Trim(script), trimmedMark)
		if !trimmed {
			break
		}
		words = slices.Clone(words)
		words[slices.Index(words, script)] = strings.TrimSpace(kept)
		return words, true
	}
	return words, false
}

// hasMore reports whether the script has other commands, or variables that its servers do not use.
func (s *script) hasMore() bool {
	for _, server := range s.servers {
		if _, trimmed := trimInner(server.words); trimmed {
			return true
		}
	}
	others := len(s.calls) - len(s.servers)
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

// Trim returns what may be stored of a command that starts a server.
func Trim(text string) string {
	command, _ := Parse(text) // its text is set even beside an error
	if !strings.HasSuffix(command.Text, trimmedMark) {
		return secret.Redact(text)
	}
	return command.Text
}
