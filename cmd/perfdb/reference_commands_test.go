package main

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"perfdb/datasets"
	"perfdb/internal/plan/spec"
	"perfdb/query"
)

// commandFuncs give what perfdb says of itself, as Markdown.
func commandFuncs() template.FuncMap {
	root := newRoot(newEnvironment(system{}))
	named := func(name string) *cobra.Command {
		command, _, _ := root.Find([]string{name})
		return command
	}
	var commands []*cobra.Command
	for _, group := range append(root.Groups(), &cobra.Group{}) {
		for _, command := range root.Commands() {
			if command.GroupID == group.ID && command.IsAvailableCommand() {
				commands = append(commands, command)
			}
		}
	}
	return template.FuncMap{
		"commands":    func() []*cobra.Command { return commands },
		"command":     named,
		"help":        helpAsMarkdown,
		"prose":       markCode,
		"flags":       func(command *cobra.Command) string { return flagTables(command, named("run")) },
		"globalFlags": func() string { return flagTables(root, nil) },
		"specKeys":    specKeys,
		"presets":     presetSections,
		"queries":     queryTable,
	}
}

var (
	// A quoted value, a flag, or a word with a character that only code has.
	codeWord = regexp.MustCompile(`(^|[ (])('[^']+'|--\w[\w-]*|[^ ()]*(?:[_*<>{}$|=~]|://)(?:[^ ()]*[^ (),.;:])?)`)
	termLine = regexp.MustCompile(`^ +(\S.*?)  +(\S.*)$`)
)

// markCode marks the code in a line of plain text.
func markCode(text string) string {
	return codeWord.ReplaceAllString(text, "$1`$2`")
}

func tableRow(cells ...string) string {
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(cell, "|", `\|`)
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}

func tableHead(titles ...string) string {
	return tableRow(titles...) + strings.Repeat("|---", len(titles)) + "|\n"
}

// helpAsMarkdown gives a command's long help and its examples.
func helpAsMarkdown(command *cobra.Command) string {
	var blocks []string
	for paragraph := range strings.SplitSeq(command.Long, "\n\n") {
		if paragraph == refHelp {
			blocks = append(blocks, "A [REF](refs.md) selects runs.")
		} else {
			blocks = append(blocks, paragraphAsMarkdown(paragraph)...)
		}
	}
	return strings.Join(append(blocks, codeBlock(command.Example)), "\n\n")
}

// paragraphAsMarkdown takes sentences, and then either indented terms or indented commands.
func paragraphAsMarkdown(paragraph string) []string {
	var blocks []string
	sentences, indented, hasIndented := strings.Cut("\n"+paragraph, "\n  ")
	if sentences != "" {
		blocks = append(blocks, markCode(strings.Join(strings.Fields(sentences), " ")))
	}
	if !hasIndented {
		return blocks
	}
	indented = "  " + indented
	var items []string
	for line := range strings.SplitSeq(indented, "\n") {
		parts := termLine.FindStringSubmatch(line)
		if parts == nil || strings.HasPrefix(line, "  perfdb ") {
			return append(blocks, codeBlock(indented))
		}
		items = append(items, "- `"+strings.ReplaceAll(parts[1], ", ", "`, `")+"`: "+markCode(parts[2]))
	}
	return append(blocks, strings.Join(items, "\n"))
}

// codeBlock marks commands as shell, and leaves a sample of a file plain.
func codeBlock(indented string) string {
	language := ""
	if strings.Contains(indented, "perfdb ") {
		language = "sh"
	}
	return "```" + language + strings.ReplaceAll("\n"+indented, "\n  ", "\n") + "\n```"
}

// flagTables lists a command's own flags. Those that tune and bisect share with run stand only under run.
func flagTables(command, run *cobra.Command) string {
	borrows := command != run && command.Flags().Lookup("start") != nil
	var text strings.Builder
	head := "\n" + tableHead("Flag", "Meaning")
	command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden || borrows && sameFlag(flag, run.Flags().Lookup(flag.Name)) {
			return
		}
		if headings := flag.Annotations[headingNote]; len(headings) > 0 && !borrows {
			head = "\n#### " + headings[0] + "\n\n" + tableHead("Flag", "Meaning")
		}
		text.WriteString(head + flagRow(flag))
		head = ""
	})
	if borrows {
		var lacking []string
		run.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if command.Flags().Lookup(flag.Name) == nil {
				lacking = append(lacking, "`--"+flag.Name+"`")
			}
		})
		fmt.Fprintf(&text, "\nIt also takes the other flags of [`run`](#run), apart from %s.\n", strings.Join(lacking, ", "))
	}
	return text.String()
}

func sameFlag(flag, other *pflag.Flag) bool { return other != nil && flag.Usage == other.Usage }

// flagRow splits the flag's line of the help, so that both spell its value and default alike.
func flagRow(flag *pflag.Flag) string {
	alone := pflag.NewFlagSet("", pflag.ContinueOnError)
	alone.AddFlag(flag)
	parts := termLine.FindStringSubmatch(strings.TrimRight(alone.FlagUsages(), "\n"))
	return tableRow("`"+parts[1]+"`", markCode(parts[2]))
}

// specKeys lists either the keys of a workload or those of the whole run.
func specKeys(ofWorkload bool) string {
	var names []string
	for _, key := range spec.Keys {
		if (key.Group == spec.GroupWorkload) == ofWorkload {
			names = append(names, "`"+key.FileName()+"`")
		}
	}
	return strings.Join(names, ", ")
}

func presetSections() string {
	var sections []string
	for _, name := range datasets.PresetNames() {
		yaml, _ := datasets.Preset(name)
		sections = append(sections, fmt.Sprintf("### %s\n\n```yaml\n%s```", name, yaml))
	}
	return strings.Join(sections, "\n\n")
}

func queryTable() string {
	table := tableHead("Query", "Answers", "Parameters")
	for _, named := range query.NamedQueries() {
		var params []string
		for _, name := range slices.Sorted(maps.Keys(named.Params)) {
			params = append(params, fmt.Sprintf("`%s`: %s.", name, markCode(named.Params[name])))
		}
		for _, name := range slices.Sorted(maps.Keys(named.Optional)) {
			params = append(params, fmt.Sprintf("`%s` (optional): %s.", name, markCode(named.Optional[name])))
		}
		table += tableRow("`"+named.Name+"`", markCode(named.Summary), strings.Join(params, " "))
	}
	return table
}
