package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"perfdb/internal/plan/vllmbench"
	"perfdb/internal/setup/launch"
	"perfdb/internal/text/suggest"
)

// explainFlag adds to an unknown flag what the user may have meant. A line that was
// written for vllm bench serve gets a hint for each of its flags, so that one try mends it.
func explainFlag(command *cobra.Command, args []string, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	name := unknown.GetSpecifiedName()
	if measures := command.Flags().Lookup("requests") != nil; measures && vllmbench.IsFlag(name) {
		return fmt.Errorf("%w, which is one of vllm bench serve\n  %s", err, strings.Join(vllmbench.Hints(args), "\n  "))
	}
	if command.Name() == "sim" && launch.IsVLLMFlag(name) {
		return fmt.Errorf("%w; the simulator does not imitate this flag of vllm serve, so leave it out", err)
	}
	var names []string
	command.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
	if len(name) == 1 { // a letter is near everything
		return err
	}
	return fmt.Errorf("%w%s", err, suggest.Hint("--"+name, names))
}
