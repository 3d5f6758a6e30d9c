package main

import (
	"embed"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"perfdb/datasets"
	"perfdb/internal/output/render"
)

// A command's long help is the file of its name: paragraphs, indented lists
// of terms with two spaces before each meaning, and then "Examples:".
//
//go:embed help/*.txt
var helpFiles embed.FS

const refHelp = `A REF selects runs. It is a name, the start of an id, latest, nightly~1, a filter such as
gpu=H200*, or a file. See perfdb help refs.`

const remoteHelp = `URL is s3://bucket/prefix, gs://bucket/prefix, file:///folder or ./folder, with the
credentials that the cloud's own tools use. The first URL that works is remembered in the
warehouse, so you can leave it out later. $PERFDB_REMOTE overrides the remembered one.`

// helpTopics are pages of help that belong to no one command.
func helpTopics() []*cobra.Command {
	return []*cobra.Command{
		{Use: "refs", Short: "How a REF selects runs"},
		{Use: "specs", Short: "How to write a run as a YAML file"},
		{Use: "datasets", Short: "The files of prompts that --dataset reads"},
		{Use: "traces", Short: "The logs that --trace replays"},
		{Use: "setups", Short: "What --launch-cmd and --setup-from read"},
		{Use: "inference-perf", Short: "How run reads a config of inference-perf"},
		{Use: "tables", Short: "The spreadsheets and other tables that import reads"},
	}
}

// describe gives the root and its commands their long help and examples.
func describe(root *cobra.Command) {
	shared := strings.NewReplacer(
		"{{ref}}", refHelp,
		"{{remote}}", remoteHelp,
		"{{presets}}", strings.Join(datasets.PresetNames(), ", "),
	)
	for _, command := range append([]*cobra.Command{root}, root.Commands()...) {
		text, _ := helpFiles.ReadFile("help/" + command.Name() + ".txt") // a test fails on a command without one
		long, examples, _ := strings.Cut(string(text), "\n\nExamples:\n")
		command.Long = shared.Replace(long)
		command.Example = strings.TrimRight(examples, "\n")
	}
}

// headingNote is the annotation of a flag that starts a section in a long list of flags.
const headingNote = "heading"

// withHeadings divides a help page's flags into their sections.
func withHeadings(page string, flags *pflag.FlagSet) string {
	flags.VisitAll(func(flag *pflag.Flag) {
		for _, heading := range flag.Annotations[headingNote] {
			line := "\n      --" + flag.Name + " "
			page = strings.Replace(page, line, "\n\n"+heading+":"+line, 1)
		}
	})
	return strings.Replace(page, "\nFlags:\n\n", "\n", 1)
}

// fitHelp has every help page written for the width of out.
func fitHelp(root *cobra.Command, out *render.Output) {
	write := root.HelpFunc()
	root.SetHelpFunc(func(command *cobra.Command, args []string) {
		var page strings.Builder
		command.SetOut(&page)
		write(command, args)
		command.SetOut(out)
		if command.IsAdditionalHelpTopicCommand() { // cobra leaves out its examples
			page.WriteString("Examples:\n" + command.Example + "\n")
		}
		out.Help(withHeadings(page.String(), command.Flags()))
	})
}
