package launch

import (
	"errors"
	"slices"
	"strings"
)

// The options of `docker run` and `podman run` that take no value.
var containerSwitches = strings.Fields(`detach interactive tty rm init privileged read-only publish-all quiet
	no-healthcheck oom-kill-disable sig-proxy disable-content-trust use-api-socket replace env-host no-hosts rmi
	http-proxy tls-verify read-only-tmpfs`)

const shortContainerSwitches = "ditPq"

// containerArgs returns what follows `docker run`.
func containerArgs(program string, args []string) ([]string, bool) {
	if program != "docker" && program != "podman" && program != "nerdctl" && program != "nvidia-docker" {
		return nil, false
	}
	at := slices.IndexFunc(args, func(arg string) bool { return arg == "run" || arg == "create" || arg == "exec" })
	return args[at+1:], at >= 0 && args[at] != "exec"
}

// parseContainerRun reads the arguments of `docker run`. The host's variables
// reach the server only where -e names them.
func parseContainerRun(args []string, hostEnv map[string]string) (Command, error) {
	env := map[string]string{}
	var entrypoint []string
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		var option, value string
		option, value, args = containerOption(args)
		switch option {
		case "e", "env":
			if name, given, ok := strings.Cut(value, "="); ok {
				env[name] = given
			} else if inherited, ok := hostEnv[name]; ok {
				env[name] = inherited
			}
		case "entrypoint":
			entrypoint = strings.Fields(value)
		}
	}
	if len(args) == 0 {
		return Command{}, errors.New("`docker run` names no image; is a line missing?")
	}
	return parseInImage(args[0], slices.Concat(entrypoint, args[1:]), env)
}

// containerOption takes one option off args: --env K=V, --env=K=V, -e K=V, -eK=V or -it.
func containerOption(args []string) (option, value string, rest []string) {
	word, rest := args[0], args[1:]
	var attached bool
	if long, ok := strings.CutPrefix(word, "--"); ok {
		option, value, attached = strings.Cut(long, "=")
	} else if short := strings.TrimLeft(word[1:], shortContainerSwitches); short != "" {
		option = short[:1]
		value = strings.TrimPrefix(short[1:], "=")
		attached = len(short) > 1
	}
	if attached || option == "" || slices.Contains(containerSwitches, option) || len(rest) == 0 ||
		strings.HasPrefix(rest[0], "-") {
		return option, value, rest
	}
	return option, rest[0], rest[1:]
}

func parseInImage(image string, words []string, env map[string]string) (Command, error) {
	engine := imageEngine(image)
	if len(words) > 0 && engine == VLLM && slices.Contains(vllmClients, words[0]) {
		return Command{}, errClient
	}
	command := parseFlags("", nil, cloneEnv(env))
	if len(words) > 0 {
		var err error
		if command, err = parseWords(words, env); err != nil {
			return Command{}, err
		}
	}
	if command.Engine == "" && engine != "" && areArguments(words) {
		if len(words) > 0 && words[0] == "serve" {
			words = words[1:]
		}
		command = parseFlags(engine, words, cloneEnv(env))
	}
	command.Image = image
	return command, nil
}

// areArguments tells what an image's entry point takes (a model, then flags)
// from another program that replaces it.
func areArguments(words []string) bool {
	if len(words) == 0 || words[0] == "serve" || strings.HasPrefix(words[0], "-") {
		return true
	}
	program := words[0][strings.LastIndex(words[0], "/")+1:]
	return !shellName.MatchString(program) && !python.MatchString(program) && !strings.HasSuffix(program, ".sh") &&
		(len(words) == 1 || strings.HasPrefix(words[1], "-"))
}

func imageEngine(image string) string {
	name := strings.ToLower(image)
	switch {
	case strings.Contains(name, "router"), strings.Contains(name, "exporter"), strings.Contains(name, "sidecar"):
		return ""
	case strings.Contains(name, "vllm"):
		return VLLM
	case strings.Contains(name, "sglang"):
		return SGLang
	case strings.Contains(name, "llama.cpp"):
		return LlamaCpp
	}
	return ""
}
