package source

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"strings"
)

// Constants returns the names of a package's constants that start with a prefix.
func (m *Module) Constants(dir, prefix string) ([]string, error) {
	specs, err := m.specs(dir, token.CONST)
	var names []string
	for _, spec := range specs {
		for _, name := range spec.(*ast.ValueSpec).Names {
			if strings.HasPrefix(name.Name, prefix) {
				names = append(names, name.Name)
			}
		}
	}
	return names, err
}

// Int returns the value of a constant named as "runner/internal/trace.maxRequests".
// Its expression may hold only numbers.
func (m *Module) Int(qualified string) (int64, error) {
	dir, name, _ := strings.Cut(qualified, ".")
	specs, err := m.specs(dir, token.CONST)
	if err != nil {
		return 0, err
	}
	for _, spec := range specs {
		declared := spec.(*ast.ValueSpec)
		for i, expression := range declared.Values {
			if declared.Names[i].Name != name {
				continue
			}
			result, err := types.Eval(token.NewFileSet(), nil, token.NoPos, types.ExprString(expression))
			if err != nil {
				return 0, fmt.Errorf("%s: %w", qualified, err)
			}
			value, exact := constant.Int64Val(constant.ToInt(result.Value))
			if !exact {
				return 0, fmt.Errorf("%s is no whole number", qualified)
			}
			return value, nil
		}
	}
	return 0, fmt.Errorf("%s has no constant %s", dir, name)
}
