package launch

import (
	"errors"
	"path"
	"slices"
	"strings"

	"perfdb/internal/text/lazy"
)

// The words that start each server, from the program's base name or Python module on.
var servers = map[string]string{
	"vllm serve":                         VLLM,
	"vllm.entrypoints.cli.main serve":    VLLM,
	"vllm.entrypoints.openai.api_server": VLLM,
	"vllm.entrypoints.api_server":        VLLM,
	"vllm-rs serve":                      VLLM,
	"dynamo.vllm":                        VLLM,
	"dynamo.sglang":                      SGLang,
	"dynamo.trtllm":                      TRTLLM,
	"dynamo.frontend":                    Dynamo,

	"vllm.entrypoints.launchers.api_server.entry": VLLM,

	"sglang serve":         SGLang,
	"sglang.launch_server": SGLang,
	"llama-server":         LlamaCpp,
	"trtllm-serve serve":   TRTLLM,
	"trtllm-serve":         TRTLLM,
	"perfdb sim":           Sim,
}

// rustFrontEnd takes its own flags, then `--`, then the engine's.
const rustFrontEnd = "vllm-rs"

var (
	vllmClients = []string{"bench", "chat", "complete", "run-batch"}
	// These only speak of a server that their arguments name, as in pkill -f "vllm serve".
	utilities = strings.Fields(`pkill pgrep killall kill ps grep egrep awk sed echo printf logger which type test [
		cd ls cat cp mv rm ln mkdir chmod sleep wait set unset source . true false exit trap tee tail
		pip pip3 apt apt-get git make cmake curl wget`)
	assignment = lazy.MustCompile(`(?s)^([A-Za-z_]\w*)=(.*)$`)
	python     = lazy.MustCompile(`(?i)^python[\d.]*t?$`)
	shellName  = lazy.MustCompile(`^(ba|da|z|a)?sh$`)
	scriptFlag = lazy.MustCompile(`^-[a-z]*c[a-z]*$`)
)

// serverAt returns the engine that words start, and its arguments.
func serverAt(words []string) (engine string, args []string) {
	if len(words) == 0 {
		return "", nil
	}
	program := path.Base(words[0])
	if strings.Contains(program, "perfdb") { // as downloaded, such as perfdb-linux-amd64
		program = "perfdb"
	}
	if len(words) > 1 {
		if engine := servers[program+" "+words[1]]; engine != "" {
			return engine, words[2:]
		}
	}
	return servers[program], words[1:]
}

// ServerEngine returns the engine that a process with these arguments is, or "".
// Unlike ParseArgs it does not look through wrappers: sudo, ssh and docker are
// not servers, whatever they were asked to run.
func ServerEngine(argv []string) string {
	if len(argv) > 0 && python.MatchString(path.Base(argv[0])) {
		argv = argv[1:]
		for len(argv) > 1 && strings.HasPrefix(argv[0], "-") {
			if argv[0] == "-W" || argv[0] == "-X" {
				argv = argv[1:]
			}
			argv = argv[1:]
		}
	}
	engine, _ := serverAt(argv)
	return engine
}

// parseWords looks for the server behind any wrappers (sudo, env, nohup, uv run,
// numactl, srun), which saves knowing the options of each.
func parseWords(words []string, inherited map[string]string) (Command, error) {
	if len(words) == 0 {
		return Command{}, errors.New("it holds no command")
	}
	env := cloneEnv(inherited)
	for i, word := range words {
		program, rest := path.Base(word), words[i+1:]
		if isUtility(words[:i+1]) {
			break
		}
		if engine, args := serverAt(words[i:]); engine != "" {
			if program == rustFrontEnd {
				env["VLLM_USE_RUST_FRONTEND"] = "1" // how `vllm serve` makes the same choice
				args = slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "--" })
			}
			return parseFlags(engine, args, env), nil
		}
		if args, ok := containerArgs(program, rest); ok {
			return parseContainerRun(args, env)
		}
		if script, ok := shellScript(program, rest); ok {
			return parseScript(tidy(script), env)
		}
		if (program == "vllm" || program == rustFrontEnd) && len(rest) > 0 && slices.Contains(vllmClients, rest[0]) {
			return Command{}, errClient
		}
		if match := assignment.FindStringSubmatch(word); match != nil {
			env[match[1]] = match[2]
		}
	}
	return parseFlags("", words, cloneEnv(inherited)), nil
}

// isUtility reports whether words run a program that starts no server.
func isUtility(words []string) bool {
	if len(words) > 1 && words[0] == "sudo" {
		words = words[1:]
	}
	return len(words) > 0 && slices.Contains(utilities, path.Base(words[0]))
}

// shellScript returns the text after a shell's -c.
func shellScript(program string, args []string) (string, bool) {
	if !shellName.MatchString(program) {
		return "", false
	}
	at := slices.IndexFunc(args, scriptFlag.MatchString)
	if at < 0 {
		return "", false
	}
	for _, arg := range args[at+1:] {
		if !strings.HasPrefix(arg, "-") {
			return arg, true
		}
	}
	return "", false
}
