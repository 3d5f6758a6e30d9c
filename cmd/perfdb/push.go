package main

import (
	"github.com/spf13/cobra"

	"perfdb/internal/app/sharing"
	"perfdb/internal/output/render"
	"perfdb/internal/output/view"
)

func newPushCommand(env *environment) *cobra.Command {
	var options remoteFlags
	var force bool
	command := &cobra.Command{
		Use:   "push [URL]",
		Short: "Upload runs, corrections and removals to a bucket or shared folder",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			options.url = append(args, "")[0]
			return options.push(env, env.out, func(to sharing.Remote) (sharing.Transfer, error) {
				to.Force = force
				return to.Push(command.Context(), nil)
			})
		},
	}
	options.bind(command, env)
	command.Flags().BoolVar(&force, "force", false, "push a run even if that undoes somebody else's tag or removal")
	return command
}

// push shows an upload's progress, and prints what it moved.
func (f remoteFlags) push(
	env *environment, out *render.Output, send func(sharing.Remote) (sharing.Transfer, error),
) error {
	pushed, err := f.transfer(env, send)
	printTransfer(out, pushed)
	if pushed.Finished && pushed.Behind > 0 {
		env.log.Notef("the remote has later changes to %s; perfdb pull brings them here", view.Count(pushed.Behind, "run"))
	}
	return err
}
