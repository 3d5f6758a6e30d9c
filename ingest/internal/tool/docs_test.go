package tool

import (
	"os"
	"strings"
	"testing"
)

// A format's name begins with its tool's.
func TestDocsNameEveryTool(t *testing.T) {
	var names []string
	for _, format := range JSONFormats {
		names = append(names, format.Name)
	}
	for _, format := range LogFormats {
		if format.Name != servingConsole.Name { // several tools share it
			names = append(names, format.Name)
		}
	}
	for _, format := range TextFormats {
		names = append(names, format.Name)
	}
	for _, path := range []string{"docs/importing.md", "cmd/perfdb/help/import.txt"} {
		text, err := os.ReadFile("../../../" + path)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range names {
			if tool, _, _ := strings.Cut(name, " "); !strings.Contains(string(text), tool) {
				t.Errorf("%s does not name %s", path, tool)
			}
		}
	}
}
