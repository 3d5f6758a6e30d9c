package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// The others change the warehouse, or read its files.
var trinoCommands = []string{"sql", "list", "show", "compare", "baseline", "check", "history", "report", "status", "serve"}

func bindTrino(root *cobra.Command, env *environment) {
	root.PersistentFlags().StringVar(&env.trinoFlag, "trino", "",
		"read from the Trino cluster at this `URL` in place of the warehouse, as http://host:8080/hive/perfdb")
}

func checkTrinoUse(command *cobra.Command, env *environment) error {
	switch {
	case !command.Flags().Changed("trino"):
		return nil
	case env.trinoFlag == "": // an unset variable must not make a gate read this machine
		return usageErrorf("--trino is empty; give the cluster's URL, as http://host:8080")
	case !slices.Contains(trinoCommands, command.Name()):
		return usageErrorf("--trino is for the commands that only read: %s", strings.Join(trinoCommands, ", "))
	}
	return nil
}
