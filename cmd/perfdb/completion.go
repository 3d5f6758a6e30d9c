package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"perfdb/query"
	"perfdb/schema"
)

// addCompletions offers REFs to every command whose usage line takes one, and
// values to the flags that mean the same in each command.
func addCompletions(root *cobra.Command, env *environment) {
	byFlag := map[string]cobra.CompletionFunc{
		"against": env.completeRef, "check": env.completeRef, "resume": env.completeRef,
		"metric": completeMetric, "require": completeMetric, "slo": completeMetric,
		"query": completeNamedQuery,
	}
	for _, command := range root.Commands() {
		if command.ValidArgsFunction == nil && (strings.Contains(command.Use, "REF") || command.Name() == "compare") {
			command.ValidArgsFunction = env.completeRef
		}
		for name, complete := range byFlag {
			if command.Flags().Lookup(name) != nil {
				_ = command.RegisterFlagCompletionFunc(name, complete) // a command's own stays
			}
		}
	}
	root.InitDefaultCompletionCmd()
}

func completeChoices(command *cobra.Command, flag string, choices ...string) {
	complete := cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
	_ = command.RegisterFlagCompletionFunc(flag, complete) // the flag exists
}

// completeRef falls back to the shell's file names, since a file is a REF too.
func (e *environment) completeRef(command *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if db, err := e.query(); err == nil {
		names, _ = db.Names(command.Context()) // a shell has no place for an error
	}
	return startingWith(typed, append(names, "latest")), cobra.ShellCompDirectiveDefault
}

// completeMetric completes the last of a comma-separated list.
func completeMetric(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	var names []string
	for _, metric := range append(schema.Metrics(), schema.SLOMetrics()...) {
		names = append(names, typed[:strings.LastIndex(typed, ",")+1]+metric.Name)
	}
	return startingWith(typed, names), cobra.ShellCompDirectiveNoFileComp
}

func completeNamedQuery(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	var names []string
	for _, named := range query.NamedQueries() {
		names = append(names, cobra.CompletionWithDesc(named.Name, named.Summary))
	}
	return startingWith(typed, names), cobra.ShellCompDirectiveNoFileComp
}

func startingWith(prefix string, names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, prefix) })
}
