//go:build linux

package main

import (
	"cmp"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// programs are where the clients are.
type programs struct {
	self, perfdb, rust, cpuVLLM string
	peers, tokenizer            string
	vllm                        string // the environment that cpuVLLM runs; empty if it is not installed
}

func (p *programs) bindPaths() {
	cache := filepath.Join(os.Getenv("HOME"), ".cache")
	engines := cmp.Or(os.Getenv("PERFDB_ENGINES"), filepath.Join(cache, "perfdb-engines"))
	flag.StringVar(&p.perfdb, "perfdb", "./perfdb", "the path of the program to measure")
	flag.StringVar(&p.rust, "vllm-bench", os.Getenv("VLLM_BENCH"), "the path of the stand-alone Rust vllm-bench, which is left out without one (default $VLLM_BENCH)")
	flag.StringVar(&p.cpuVLLM, "cpu-vllm", "scripts/cpu-vllm", "the script that runs vllm bench serve")
	flag.StringVar(&p.peers, "peers", cmp.Or(os.Getenv("PERFDB_PEERS"), filepath.Join(cache, "perfdb-peers")), "where bench/install put the other peers")
	flag.StringVar(&p.tokenizer, "tokenizer", filepath.Join(engines, "tiny"), "the folder of the tokenizer with which peers make prompts")
}

// resolvePaths makes the paths absolute, since each run has its own working folder.
func (p *programs) resolvePaths() (err error) {
	for _, path := range []*string{&p.perfdb, &p.rust, &p.cpuVLLM, &p.peers, &p.tokenizer} {
		if *path == "" {
			continue
		}
		if *path, err = filepath.Abs(*path); err != nil {
			return err
		}
	}
	folder, _ := exec.Command(p.cpuVLLM, "where").Output() // vLLM's clients are then not found
	p.vllm = strings.TrimSpace(string(folder))
	p.self, err = os.Executable()
	return err
}

// installed returns the path of what a Python environment holds among its packages, or "".
func installed(environment, pattern string) string {
	found, _ := filepath.Glob(filepath.Join(environment, "lib", "python3.*", "site-packages", pattern)) // the patterns are sound
	if len(found) == 0 {
		return ""
	}
	return found[0]
}

// vllmRS is the Rust program that ships in vLLM's wheel.
func (p programs) vllmRS() string { return installed(p.vllm, "vllm/vllm-rs") }

const unknownVersion = "of an unknown version"

func packageVersion(environment, name string) string {
	_, version, _ := strings.Cut(filepath.Base(installed(environment, name+"-*.dist-info")), "-")
	return cmp.Or(strings.TrimSuffix(version, ".dist-info"), unknownVersion)
}

// peerVersion is the version of a peer that bench/install put there.
func peerVersion(name string) func(programs) string {
	return func(p programs) string {
		return packageVersion(filepath.Join(p.peers, name), strings.ReplaceAll(name, "-", "_"))
	}
}

// programVersion asks a program that answers with its name and version.
func programVersion(path string) string {
	command := exec.Command(path, "--version")
	command.Env = append(command.Environ(), offline...)
	answer, err := command.Output()
	if _, version, ok := strings.Cut(strings.TrimSpace(string(answer)), " "); ok && err == nil {
		return version
	}
	return unknownVersion
}
