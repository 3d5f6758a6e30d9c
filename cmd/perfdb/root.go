package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"perfdb/internal/app/judging"
)

// execute runs one command line and returns its exit code.
func execute(ctx context.Context, args []string, sys system) int {
	env := newEnvironment(sys)
	env.measureWidths()
	env.secrets.LearnArgs(args)
	root := newRoot(env)
	root.SetArgs(args)
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error { return explainFlag(command, args, err) })
	command, err := root.ExecuteContextC(ctx)
	if env.readerHasGone() && errors.Is(err, env.out.Err()) {
		err = nil
	}
	if damaged, ok := errors.AsType[judging.DamagedError](err); ok {
		for _, problem := range damaged.Problems {
			env.warned[problem] = true // the error names it
		}
	}
	if closeErr := env.close(); err == nil {
		err = closeErr
	}
	return env.exit(ctx, command, err)
}

func newRoot(env *environment) *cobra.Command {
	root := &cobra.Command{
		Use:           "perfdb",
		Short:         "Measure LLM serving, keep the evidence, and stop it from regressing",
		Version:       version,
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			// Cobra checks these only after this hook.
			if err := command.ValidateRequiredFlags(); err != nil {
				return err
			} else if err := command.ValidateFlagGroups(); err != nil {
				return err
			}
			env.parsed = true
			return checkTrinoUse(command, env)
		},
	}
	root.SetIn(env.stdin)
	root.SetOut(env.out)
	root.SetErr(env.stderr)
	fitHelp(root, env.out)
	root.PersistentFlags().StringVar(&env.dbFlag, "db", "",
		"the warehouse's `folder` (default: $PERFDB_DB, the nearest .perfdb, or ~/.local/share/perfdb)")
	bindTrino(root, env)

	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	group("Measure",
		newDemoCommand(env),
		newRunCommand(env),
		newTuneCommand(env),
		newBisectCommand(env),
		newImportCommand(env),
		newSimCommand(env),
	)

	group("Read",
		newListCommand(env),
		newShowCommand(env),
		newSQLCommand(env),
		newReportCommand(env),
		newServeCommand(env),
	)
	group("Judge",
		newCompareCommand(env),
		newCapacityCommand(env),
		newBaselineCommand(env),
		newCheckCommand(env),
		newStatusCommand(env),
		newHistoryCommand(env),
	)
	group("Keep",
		newTagCommand(env),
		newRmCommand(env),
		newVerifyCommand(env),
	)
	group("Share",
		newPushCommand(env),
		newPullCommand(env),
		newDDLCommand(env),
	)
	root.AddCommand(newVersionCommand(env))
	root.AddCommand(helpTopics()...)
	addCompletions(root, env)
	describe(root)
	return root
}
