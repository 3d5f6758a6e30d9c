package launch

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// A saved value is what a variable held before a branch changed it.
type saved struct {
	value string
	isSet bool
}

// set gives a variable a value, or unsets it, so that the branch around it can undo that.
func (s *script) set(name string, to saved) {
	if _, isSaved := s.before[name]; s.before != nil && !isSaved {
		value, isSet := s.values[name]
		s.before[name] = saved{value, isSet}
	}
	if to.isSet {
		s.values[name] = to.value
	} else {
		delete(s.values, name)
	}
}

// branches reads commands that may not run. What a branch sets holds inside it. Afterwards
// the variable is a reference to itself, which is unknown, and not unset for ${NAME:-default}.
func (s *script) branches(alternatives ...[]*syntax.Stmt) {
	outer := s.before
	var changed []string
	for _, statements := range alternatives {
		s.before = map[string]saved{}
		s.run(statements)
		for name, was := range s.before {
			if value, isSet := s.values[name]; was != (saved{value, isSet}) {
				changed = append(changed, name)
			}
			s.set(name, was)
		}
	}
	s.before = outer
	for _, name := range changed {
		s.set(name, saved{"${" + name + "}", true})
	}
}

func (s *script) run(statements []*syntax.Stmt) {
	for _, statement := range statements {
		syntax.Walk(statement, s.visit)
	}
}

// visitConditional reads a command that chooses what runs, and reports whether node is one.
func (s *script) visitConditional(node syntax.Node) bool {
	var alternatives [][]*syntax.Stmt
	switch node := node.(type) {
	case *syntax.IfClause:
		s.run(node.Cond)
		alternatives = append(alternatives, node.Then)
		for clause := node.Else; clause != nil; clause = clause.Else {
			alternatives = append(alternatives, slices.Concat(clause.Cond, clause.Then))
		}
	case *syntax.CaseClause:
		for _, item := range node.Items {
			alternatives = append(alternatives, item.Stmts)
		}
	case *syntax.WhileClause:
		s.run(node.Cond)
		alternatives = append(alternatives, node.Do)
	case *syntax.ForClause:
		if loop, isList := node.Loop.(*syntax.WordIter); isList {
			s.set(loop.Name.Value, saved{"${" + loop.Name.Value + "}", true})
		}
		alternatives = append(alternatives, node.Do)
	case *syntax.BinaryCmd:
		if node.Op != syntax.AndStmt && node.Op != syntax.OrStmt {
			return false
		}
		certain, rest := splitChain(node)
		s.run(certain)
		alternatives = append(alternatives, rest)
	default:
		return false
	}
	s.branches(alternatives...)
	return true
}

// splitChain cuts `a && b && c`, or `a || b`, after the first command that can end it.
func splitChain(last *syntax.BinaryCmd) (certain, rest []*syntax.Stmt) {
	if last.Op == syntax.OrStmt {
		return []*syntax.Stmt{last.X}, []*syntax.Stmt{last.Y}
	}
	chain := []*syntax.Stmt{last.Y}
	first := last.X
	for {
		link, isLink := first.Cmd.(*syntax.BinaryCmd)
		if !isLink || link.Op != syntax.AndStmt {
			break
		}
		chain = append(chain, link.Y)
		first = link.X
	}
	chain = append(chain, first)
	slices.Reverse(chain)
	at := slices.IndexFunc(chain, func(statement *syntax.Stmt) bool { return !onlyAssigns(statement) })
	if at < 0 {
		return chain, nil
	}
	return chain[:at+1], chain[at+1:]
}

func onlyAssigns(statement *syntax.Stmt) bool {
	_, declares := statement.Cmd.(*syntax.DeclClause)
	call, isCall := statement.Cmd.(*syntax.CallExpr)
	return declares || isCall && len(call.Args) == 0
}
