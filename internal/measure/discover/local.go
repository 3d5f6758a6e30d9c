package discover

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"perfdb/internal/setup"
	"perfdb/internal/setup/launch"
	"perfdb/schema"
)

// Programs that hold a published port for a container on this machine.
var containerProxies = strings.Fields(`docker-proxy dockerd rootlesskit rootlessport slirp4netns
	pasta pasta.avx2 conmon`)

// A localServer is the endpoint's process. It is zero unless that was identified.
type localServer struct {
	command    *setup.Command
	pid        int32
	life       string
	checkpoint schema.Setup // what the model's files say
	envUnread  bool
	noGPU      bool
	warnings   []string

	gpus        []gpu // those that it may use
	gpusAreSure bool  // its variables leave no doubt of that
}

func inspectLocal(ctx context.Context, host machine, address *url.URL, said serverFacts) localServer {
	listener, here := host.listener(ctx, address)
	if !here {
		return localServer{}
	}
	all := host.processes(ctx)
	pid, origin := serverProcess(all, listener, cmp.Or(said.Engine, launch.VLLM))
	if pid == 0 {
		return localServer{}
	}
	env, envErr := host.environ(ctx, pid)
	command, err := launch.ParseArgs(all[pid].argv, env)
	if err != nil || command.Engine == launch.Dynamo { // a front end's workers may be anywhere
		return localServer{}
	}
	local := localServer{command: &setup.Command{Command: command, Origin: origin}, pid: pid, life: host.life(ctx, pid)}
	if command.Engine == launch.Sim {
		local.command.Env = nil
		local.noGPU = true
		return local
	}
	read := func(file string) []byte { return host.readFile(pid, file) }
	local.mergeConfig(read)
	if origin == setup.OriginOnlyProcess && !local.command.Serves(said.Setup, said.adapter) {
		return localServer{}
	}
	local.envUnread = envErr != nil
	if local.envUnread {
		local.warnings = append(local.warnings, fmt.Sprintf("the variables of the server (process %d) cannot be read; "+
			"run perfdb as its user, or give --setup-from or --launch-cmd", pid))
	}
	local.checkpoint = readCheckpoint(read, local.command.Command)
	// llama.cpp's CPU and GPU builds take the same command.
	local.noGPU = said.cpu || said.Engine == launch.Sim || setup.OnCPU(local.command.Flags, env) ||
		command.Engine == launch.LlamaCpp && !bytes.Contains(read(fmt.Sprintf("/proc/%d/maps", pid)), []byte("libcuda"))
	return local
}

// serverProcess returns the server behind a listener, or 0 where that may be on
// another machine: any program but a server or a container's proxy is taken for
// a tunnel.
func serverProcess(all map[int32]running, listener int32, engine string) (pid int32, origin string) {
	if p, readable := all[listener]; readable {
		if pid := owningServer(all, listener); pid != 0 {
			return pid, setup.OriginProcess
		}
		if !slices.Contains(containerProxies, path.Base(p.argv[0])) {
			return 0, ""
		}
	}
	for candidate, p := range all {
		if launch.ServerEngine(p.argv) != engine || owningServer(all, candidate) != candidate {
			continue
		}
		if pid != 0 {
			return 0, ""
		}
		pid = candidate
	}
	return pid, setup.OriginOnlyProcess
}

// owningServer returns the server that a process is or is a worker of, or 0.
// vLLM shares its socket with forks and with children that it retitles.
func owningServer(all map[int32]running, pid int32) int32 {
	for range len(all) { // a table read while processes come and go may hold a cycle
		p := all[pid]
		isWorker := len(p.argv) > 0 &&
			(strings.HasPrefix(p.argv[0], "VLLM::") || slices.Contains(p.argv, "--multiprocessing-fork"))
		switch {
		case isWorker || len(p.argv) > 0 && slices.Equal(p.argv, all[p.parent].argv):
			pid = p.parent
		case launch.ServerEngine(p.argv) != "":
			return pid
		default:
			return 0
		}
	}
	return 0
}

func (s *localServer) mergeConfig(read func(string) []byte) {
	file := s.command.ConfigFile()
	if file == "" {
		return
	}
	problem := "it cannot be read"
	if text := read(file); text != nil {
		err := s.command.MergeConfig(text)
		if err == nil {
			return
		}
		problem = err.Error()
	}
	s.warnings = append(s.warnings, fmt.Sprintf("the flags in the server's --config %s are not recorded: %s; "+
		"give them with --launch-cmd", file, problem))
}

// readCheckpoint looks for the model as a folder, then in Hugging Face's cache.
func readCheckpoint(read func(string) []byte, command launch.Command) schema.Setup {
	if command.Model == "" {
		return schema.Setup{}
	}
	env := command.Env
	cache := cmp.Or(env["XDG_CACHE_HOME"], path.Join(env["HOME"], ".cache"))
	home := cmp.Or(env["HF_HOME"], path.Join(cache, "huggingface"))
	hub := cmp.Or(env["HF_HUB_CACHE"], path.Join(home, "hub"))
	repository := path.Join(hub, "models--"+strings.ReplaceAll(command.Model, "/", "--"))
	revision := cmp.Or(command.Flags["revision"], "main")
	snapshot := cmp.Or(string(bytes.TrimSpace(read(path.Join(repository, "refs", revision)))), revision)
	for _, folder := range []string{command.Model, path.Join(repository, "snapshots", snapshot)} {
		if config := read(path.Join(folder, "config.json")); config != nil {
			modelOpt := read(path.Join(folder, "hf_quant_config.json"))
			precision := setup.PrecisionOfCheckpoint(config, modelOpt, command.Flags)
			return setup.From("config.json", schema.Setup{Quantization: precision})
		}
	}
	return schema.Setup{}
}
