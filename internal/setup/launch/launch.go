// Package launch reads the command that started a model server into canonical
// flags, so that two spellings of one launch are one setup. It does no I/O:
// nothing is executed, and nothing is expanded from perfdb's own environment.
package launch

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	"perfdb/internal/text/lazy"
	"perfdb/internal/text/secret"
	"perfdb/schema"
)

// Values of Command.Engine.
const (
	VLLM     = "vllm"
	SGLang   = "sglang"
	LlamaCpp = "llamacpp"
	TRTLLM   = "trtllm"
	Dynamo   = "dynamo" // a front end, whose workers are other engines
	Sim      = schema.EngineSim
)

const maxText = 256 << 10

// A Command is a server's launch. None of its fields holds a secret.
type Command struct {
	Engine string // "" where the program is not a known server
	Model  string
	Image  string

	// Flags are by long name, without the model. A switch is "true" or "false"
	// under its positive name, several values are joined by spaces, and JSON is
	// compact with sorted keys.
	Flags map[string]string
	// Env has every variable that the command gives the server, whether or not
	// it affects speed.
	Env  map[string]string
	Text string

	// Partial says that a variable which the text does not set, such as $ARGS,
	// stands where flags could.
	Partial bool
	// Defaults names the variables that were taken at their default, as in ${TP:-4}.
	Defaults []string
	// Doubts say where the flags may not be those in effect.
	Doubts []string
}

var (
	errClient  = errors.New("it runs a vLLM client, not a server; give the `vllm serve` command")
	errTooLong = errors.New("read the launch command: it is over the limit of 256 KiB")
)

// Parse reads a launch as people paste it. Of several commands it takes the
// first server or, where none is known, the likeliest. Text is set even beside an error.
func Parse(text string) (Command, error) {
	if len(text) > maxText {
		return Command{}, errTooLong
	}
	text = tidy(text)
	script := newScript(nil)
	command, err := script.parse(text)
	if err != nil {
		return finish(command, secret.Redact(text), err)
	}
	known := script.secrets(text)
	for name, value := range command.Flags {
		if known.ScrubName(value) == secret.Redacted {
			command.Flags[name] = secret.Redacted
		}
	}
	return finish(command, script.stored(text, known), nil)
}

// ParseArgs reads a launch that is already split into words, as a process or a
// container has it, with the variables that it inherits.
func ParseArgs(argv []string, env map[string]string) (Command, error) {
	command, err := parseWords(argv, env)
	return finish(command, join(secret.RedactArgs(argv)), err)
}

// ParseContainer is ParseArgs for what runs inside image. The words may be the
// arguments alone, as in a pod that leaves the image's entry point as it is.
func ParseContainer(image string, argv []string, env map[string]string) (Command, error) {
	command, err := parseInImage(image, argv, env)
	return finish(command, join(secret.RedactArgs(argv)), err)
}

func finish(command Command, text string, err error) (Command, error) {
	if err != nil {
		return Command{Text: text}, fmt.Errorf("read the launch command: %w", err)
	}
	command.Text = text
	command.redact()
	return command, nil
}

func (c *Command) redact() {
	c.Model = secret.Redact(c.Model)
	for _, pairs := range []map[string]string{c.Flags, c.Env} {
		for name, value := range pairs {
			pairs[name] = secret.RedactPair(name, value)
		}
	}
}

func cloneEnv(env map[string]string) map[string]string {
	clone := map[string]string{}
	maps.Copy(clone, env)
	return clone
}

var plainWord = lazy.MustCompile(`^([\w@%+=:,./-]|<redacted>)+$`)

// join writes words as a shell would read them. It is not shell.Quote, because
// its text is stored as launch_cmd, from which the ids of imports are made.
func join(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
