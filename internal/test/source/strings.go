package source

import (
	"cmp"
	"go/ast"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// These folders hold nothing that is linked into perfdb.
var outsideProgram = []string{"bench", "test", "testdata"}

// inspect visits the syntax of the whole program, as ast.Inspect does.
func (m *Module) inspect(visit func(ast.Node) bool) error {
	return filepath.WalkDir(m.root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if path != m.root && (strings.HasPrefix(entry.Name(), ".") || slices.Contains(outsideProgram, entry.Name())) {
			return fs.SkipDir
		}
		dir, err := filepath.Rel(m.root, path)
		if err != nil {
			return err
		}
		files, err := m.files(dir)
		for _, file := range files {
			ast.Inspect(file, visit)
		}
		return err
	})
}

// Strings returns the program's string literals. Those that + joins count as one.
func (m *Module) Strings() ([]string, error) {
	var texts []string
	err := m.inspect(func(node ast.Node) bool {
		if text := literal(node); text != "" {
			texts = append(texts, text)
		}
		return true
	})
	return texts, err
}

// Variables returns the environment variables that the program reads by a literal name.
func (m *Module) Variables() ([]string, error) {
	var names []string
	err := m.inspect(func(node ast.Node) bool {
		call, ok := node.(*ast.CallExpr)
		if !ok || len(call.Args) != 1 || !isGetenv(call.Fun) {
			return true
		}
		if name := literal(call.Args[0]); name != "" {
			names = append(names, name)
		}
		return true
	})
	return names, err
}

func isGetenv(function ast.Expr) bool {
	if selector, ok := function.(*ast.SelectorExpr); ok {
		function = selector.Sel
	}
	name, ok := function.(*ast.Ident)
	return ok && (strings.EqualFold(name.Name, "getenv") || name.Name == "LookupEnv")
}

// literal returns the text of a string or of a sum with strings, in which any other term stands as %s.
func literal(node ast.Node) string {
	switch node := node.(type) {
	case *ast.BasicLit:
		if node.Kind == token.STRING {
			text, _ := strconv.Unquote(node.Value) // the parser accepted it
			return text
		}
	case *ast.BinaryExpr:
		left, right := literal(node.X), literal(node.Y)
		if node.Op == token.ADD && left+right != "" {
			return cmp.Or(left, "%s") + cmp.Or(right, "%s")
		}
	}
	return ""
}
