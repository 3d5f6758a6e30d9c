package structure

import (
	"fmt"
	"go/format"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A declarer writes what a package exports as Go source without function
// bodies. Unlike export data, that is read by any later Go and holds no path.
type declarer struct {
	pkg     *types.Package
	imports map[string]bool
	body    strings.Builder
}

func declarations(pkg *types.Package) ([]byte, error) {
	d := &declarer{pkg: pkg, imports: map[string]bool{}}
	for _, name := range pkg.Scope().Names() {
		if object := pkg.Scope().Lookup(name); object.Exported() {
			d.declare(object)
		}
	}
	text := "package " + pkg.Name() + "\n\n"
	for _, path := range slices.Sorted(maps.Keys(d.imports)) {
		text += fmt.Sprintf("import %q\n", path)
	}
	return format.Source([]byte(text + "\n" + d.body.String()))
}

// isOwn takes in the internal packages. A user can name their types only
// through an alias, so a type that moves behind one is still the same type.
func (d *declarer) isOwn(pkg *types.Package) bool {
	return pkg == d.pkg || pkg != nil && strings.Contains(pkg.Path(), "/internal/")
}

// The compiler gives unnamed results names such as "#rv1".
var madeUpName = regexp.MustCompile(`#\w+ `)

func (d *declarer) spell(t types.Type) string {
	text := types.TypeString(t, func(pkg *types.Package) string {
		if d.isOwn(pkg) {
			return ""
		}
		d.imports[pkg.Path()] = true
		return pkg.Name()
	})
	return madeUpName.ReplaceAllString(text, "")
}

func (d *declarer) line(format string, args ...any) {
	fmt.Fprintf(&d.body, format+"\n", args...)
}

func (d *declarer) declare(object types.Object) {
	switch object := object.(type) {
	case *types.Const:
		kind := d.spell(object.Type())
		if strings.HasPrefix(kind, "untyped ") {
			kind = ""
		}
		d.line("const %s %s = %s", object.Name(), kind, object.Val().ExactString())
	case *types.Var:
		d.line("var %s %s", object.Name(), d.spell(object.Type()))
	case *types.Func:
		d.line("func %s", d.signature(object))
	case *types.TypeName:
		named, ok := types.Unalias(object.Type()).(*types.Named)
		if ok && d.isOwn(named.Obj().Pkg()) && named.Obj().Name() == object.Name() {
			d.declareType(named)
		} else {
			d.line("type %s = %s", object.Name(), d.spell(types.Unalias(object.Type())))
		}
	}
}

func (d *declarer) signature(function *types.Func) string {
	return function.Name() + strings.TrimPrefix(d.spell(function.Type()), "func")
}

func (d *declarer) declareType(named *types.Named) {
	if fields, ok := named.Underlying().(*types.Struct); ok {
		d.line("type %s struct {", d.spell(named))
		d.declareFields(fields)
		d.line("}")
	} else {
		d.line("type %s %s", d.spell(named), d.spell(named.Underlying()))
	}
	for method := range named.Methods() {
		if method.Exported() {
			d.line("func (%s) %s", d.spell(method.Signature().Recv().Type()), d.signature(method))
		}
	}
}

// declareFields keeps of the private fields only whether they forbid ==.
func (d *declarer) declareFields(fields *types.Struct) {
	incomparable := false
	for field := range fields.Fields() {
		switch {
		case !field.Exported():
			incomparable = incomparable || !types.Comparable(field.Type())
		case field.Embedded():
			d.line("%s", d.spell(field.Type()))
		default:
			d.line("%s %s", field.Name(), d.spell(field.Type()))
		}
	}
	if incomparable {
		d.line("_ func()")
	}
}
