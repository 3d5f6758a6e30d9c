package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// checkCommands fails on each perfdb command in a script that the program would not understand.
func checkCommands(t *testing.T, source, script string) (count int) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), source)
	if err != nil {
		t.Error(err)
		return 0
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) < 2 || call.Args[0].Lit() != "perfdb" {
			return true
		}
		args, err := expand.Fields(&expand.Config{Env: expand.FuncEnviron(func(string) string { return "1" })}, call.Args[1:]...)
		if err == nil {
			err = understood(args)
		}
		if count++; err != nil {
			t.Errorf("%s: %v: %v", source, args, err)
		}
		return true
	})
	return count
}

func understood(args []string) error {
	command, rest, err := newRoot(newEnvironment(system{})).Find(args)
	if err == nil {
		err = command.ParseFlags(rest)
	}
	if err == nil {
		err = command.ValidateArgs(command.Flags().Args())
	}
	return err
}

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	for _, command := range newRoot(newEnvironment(system{})).Commands() {
		if checkCommands(t, command.Name(), command.Example) == 0 {
			t.Errorf("%s has no example", command.Name())
		}
	}
}

func TestCommandsInTheDocsParse(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	count := 0
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
			count += checkCommands(t, page, block[1])
		}
	}
	if count == 0 {
		t.Error("the docs have no command")
	}
}
