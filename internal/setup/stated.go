package setup

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	"perfdb/internal/setup/launch"
	"perfdb/internal/text/lazy"
	"perfdb/internal/text/secret"
	"perfdb/schema"
)

// Stated is what the user said about a setup. A zero field says nothing. The
// commands and SetupFrom may hold secrets, so they are left out of JSON.
type Stated struct {
	LaunchCmd string `json:"-"`
	SetupFrom []byte `json:"-"` // a description of a deployment; see ReadSetupFrom
	// StartCmd is the command with which perfdb itself started the server. It
	// counts only for what the server's process does not show.
	StartCmd string `json:"-"`

	// Requested is the model that requests name. Like Model, it chooses among the servers in SetupFrom.
	Requested string `json:"-"`

	Model        string // the checkpoint, not the served name
	GPU          string
	GPUs         int
	Quantization string
	EngineCommit string
	LaunchID     string
}

var commitPattern = lazy.MustCompile(`^[0-9a-f]{4,64}$`)

// Validate reports the first thing that cannot be used, under its flag's name.
func (s Stated) Validate() error {
	if s.GPUs < 0 {
		return fmt.Errorf("--gpus is %d; give the number of GPUs in use, 1 or more", s.GPUs)
	}
	if commit := s.commit(); commit != "" && !commitPattern.MatchString(commit) {
		return fmt.Errorf("--engine-commit %q is not a commit; give its hex digits, as 52be12c", s.EngineCommit)
	}
	_, err := s.launch()
	return err
}

// commit also takes the spellings of a version string and of git describe: +g52be12c.
func (s Stated) commit() string {
	return strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(s.EngineCommit)), "+"), "g")
}

func (s Stated) columns() schema.Setup {
	return From(OriginUser, schema.Setup{
		Model:        secret.Redact(strings.TrimSpace(s.Model)),
		GPU:          strings.TrimSpace(s.GPU),
		GPUCount:     positive(int64(s.GPUs)),
		Quantization: strings.ToLower(strings.TrimSpace(s.Quantization)),
		EngineCommit: s.commit(),
	})
}

// HasLaunch reports whether the user gave the server's command.
func (s Stated) HasLaunch() bool {
	return s.SetupFrom != nil || strings.TrimSpace(s.LaunchCmd) != ""
}

// Doubts says what the stated launch leaves unknown, or to a default.
func (s Stated) Doubts() []string {
	command, _ := s.launch() // Validate reports one that cannot be read
	return command.doubts()
}

// launch returns the launch that the user gave, or nil. Beside a command, a
// container's description adds the image, the variables and the hardware.
func (s Stated) launch() (*Command, error) {
	var container *Command
	if s.SetupFrom != nil {
		var err error
		if container, err = parseSetupFrom(s.SetupFrom, strings.TrimSpace(cmp.Or(s.Model, s.Requested))); err != nil {
			return nil, fmt.Errorf("--setup-from: %w", err)
		}
	}
	if strings.TrimSpace(s.LaunchCmd) == "" {
		return container, nil
	}
	command, err := launch.Parse(s.LaunchCmd)
	if err != nil {
		return nil, fmt.Errorf("--launch-cmd: %w", err)
	}
	stated := &Command{Command: command, Origin: originLaunch}
	stated.inherit(container)
	return stated, nil
}

func overlay(under, over map[string]string) map[string]string {
	both := map[string]string{}
	maps.Copy(both, under)
	maps.Copy(both, over)
	return both
}

func positive(n int64) *int {
	if n < 1 {
		return nil
	}
	return new(int(n))
}
