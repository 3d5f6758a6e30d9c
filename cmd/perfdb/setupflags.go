package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"perfdb/internal/setup"
	"perfdb/internal/text/secret"
)

// setupFlags are what run and import let the user say about a setup. The first
// three fields are ready once validate has passed.
type setupFlags struct {
	name   string
	tags   map[string]string // without secrets; nil if there are none
	stated setup.Stated

	command   *cobra.Command
	tagPairs  []string
	setupFrom string
}

func (s *setupFlags) bind(command *cobra.Command) {
	s.command = command
	flags := command.Flags()
	flags.StringVar(&s.name, "name", "", "the run's `name`; runs that share one form a history")
	flags.StringArrayVar(&s.tagPairs, "tag", nil, "a label of your own, as `key=value`; may be repeated")
	flags.StringVar(&s.stated.LaunchCmd, "launch-cmd", "", "the `command` that started the server; recorded without its secrets, never executed")
	flags.StringVar(&s.setupFrom, "setup-from", "", "a `file` with the output of docker inspect or kubectl get pod -o json, or - for standard input")
	flags.StringVar(&s.stated.GPU, "gpu", "", "the GPU's `name`")
	flags.IntVar(&s.stated.GPUs, "gpus", 0, "the `number` of GPUs in use")
	flags.StringVar(&s.stated.Quantization, "quantization", "", "the weights' `precision`: fp8, nvfp4, int4, bf16, …")
	flags.StringVar(&s.stated.EngineCommit, "engine-commit", "", "the `commit` that the server was built from")
	flags.StringVar(&s.stated.LaunchID, "launch-id", "", "a `label` for this life of the server, where its start time cannot be found")
}

// validate reads --setup-from and checks every flag. Its errors carry their exit code.
func (s *setupFlags) validate() error {
	s.name = strings.TrimSpace(s.name)
	if s.command.Flags().Changed("gpus") && s.stated.GPUs == 0 {
		return usageErrorf("--gpus is 0; give the number of GPUs in use, or leave it out")
	}
	if err := s.readTags(); err != nil {
		return err
	}
	if s.setupFrom != "" {
		if err := s.readSetupFrom(); err != nil {
			return fmt.Errorf("--setup-from: %w", err)
		}
	}
	return withCode(exitUsage, s.stated.Validate())
}

var tagStart = regexp.MustCompile(`^\s*[\w.-]+=`)

func (s *setupFlags) readTags() error {
	for _, text := range s.tagPairs {
		// A comma separates tags, as in a REF, unless it is part of one value.
		pairs := strings.Split(text, ",")
		if slices.ContainsFunc(pairs, func(pair string) bool { return !tagStart.MatchString(pair) }) {
			pairs = []string{text}
		}
		for _, pair := range pairs {
			key, value, found := strings.Cut(pair, "=")
			if key = strings.TrimPrefix(strings.TrimSpace(key), "tags."); !found || key == "" {
				return usageErrorf("--tag %q is not key=value, as in --tag pr=280", text)
			}
			if s.tags == nil {
				s.tags = map[string]string{}
			}
			s.tags[key] = secret.RedactPair(key, strings.TrimSpace(value))
		}
	}
	return nil
}

func (s *setupFlags) readSetupFrom() (err error) {
	source := s.command.InOrStdin()
	if strings.HasPrefix(s.setupFrom, "{") || strings.HasPrefix(s.setupFrom, "[") {
		source = strings.NewReader(s.setupFrom) // "$(docker inspect …)"; as a path it would be printed, secrets and all
	} else if s.setupFrom != "-" {
		file, err := os.Open(s.setupFrom)
		if err != nil {
			return fmt.Errorf("%w; give a file with the output of docker inspect or kubectl get pod -o json", err)
		}
		defer file.Close()
		source = file
	}
	s.stated.SetupFrom, err = setup.ReadSetupFrom(source)
	return err
}
