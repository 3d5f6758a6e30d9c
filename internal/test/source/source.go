// Package source reads what a running program cannot tell of itself: the values of
// other packages' unexported constants, the comments of fields, and the texts of messages.
package source

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strings"
)

// A Module is the Go files under a folder, without their tests. Each package is parsed once.
type Module struct {
	root     string
	packages map[string][]*ast.File
}

// Open returns the module whose go.mod is in root.
func Open(root string) *Module {
	return &Module{root: root, packages: map[string][]*ast.File{}}
}

// files parses the package in dir, which is relative to the root.
func (m *Module) files(dir string) ([]*ast.File, error) {
	if files, ok := m.packages[dir]; ok {
		return files, nil
	}
	entries, err := os.ReadDir(filepath.Join(m.root, dir))
	if err != nil {
		return nil, err
	}
	var files []*ast.File
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".go") || strings.HasSuffix(entry.Name(), "_test.go") {
			continue
		}
		path := filepath.Join(m.root, dir, entry.Name())
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	m.packages[dir] = files
	return files, nil
}

// specs returns a package's declarations of one kind, such as token.CONST.
func (m *Module) specs(dir string, kind token.Token) ([]ast.Spec, error) {
	files, err := m.files(dir)
	var specs []ast.Spec
	for _, file := range files {
		for _, declaration := range file.Decls {
			if group, ok := declaration.(*ast.GenDecl); ok && group.Tok == kind {
				specs = append(specs, group.Specs...)
			}
		}
	}
	return specs, err
}

// FieldComments returns the comment beside or above each field of a struct, on one line.
func (m *Module) FieldComments(dir, typeName string) (map[string]string, error) {
	specs, err := m.specs(dir, token.TYPE)
	if err != nil {
		return nil, err
	}
	for _, spec := range specs {
		named := spec.(*ast.TypeSpec)
		structure, ok := named.Type.(*ast.StructType)
		if !ok || named.Name.Name != typeName {
			continue
		}
		comments := map[string]string{}
		for _, field := range structure.Fields.List {
			comment := field.Comment
			if comment == nil {
				comment = field.Doc
			}
			for _, name := range field.Names {
				comments[name.Name] = strings.Join(strings.Fields(comment.Text()), " ")
			}
		}
		return comments, nil
	}
	return nil, fmt.Errorf("%s has no struct %s", dir, typeName)
}
