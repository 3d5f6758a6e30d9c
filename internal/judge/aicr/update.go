package aicr

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"perfdb/internal/text/lazy"
	"perfdb/schema"
)

var errLayout = errors.New("the layout of spec.validation.performance (braces, anchors or a value over several lines) " +
	"cannot be edited line by line; write it as plain block YAML, or paste the output of --format aicr")

// Update returns an overlay with the block's limits in it and every other byte
// as it was. It refuses a block that is not for the overlay's model, GPU and load.
func (b *Block) Update(text []byte) (updated []byte, warnings []string, err error) {
	overlay, err := Parse(text)
	if err != nil {
		return nil, nil, err
	}
	if err := b.fits(overlay); err != nil {
		return nil, nil, err
	}
	want := b.mergeInto(overlay.performance)
	d := newDocument(text)
	b.edit(d, overlay.performance, want)
	if updated = d.bytes(); d.err != nil || !saysOnly(text, updated, want) {
		return nil, nil, errLayout
	}
	warnings = b.unpinned(overlay.performance)
	if overlay.criteria.Accelerator != "" && b.setup.GPU == "" {
		warnings = append(warnings, fmt.Sprintf("the overlay is for %s, and the runs' GPU is unknown", overlay.criteria.Accelerator))
	}
	if !reflect.DeepEqual(want, overlay.performance) && d.hasOtherComments(performancePath) {
		warnings = append(warnings, "the block's own comments are left as they were; see that they do not cite older numbers")
	}
	return updated, warnings, nil
}

// RunsInference refuses an overlay in whose recipes the check would skip itself.
func (o *Overlay) RunsInference() error {
	c := o.criteria
	if c.Intent == "training" || !slices.Contains([]string{"", "any", "dynamo"}, c.Platform) {
		return fmt.Errorf("the overlay is for %s, and inference-perf skips itself without Dynamo, so a limit would check nothing; "+
			"update an inference-dynamo overlay", strings.TrimSpace(c.Intent+" "+c.Platform))
	}
	return nil
}

func (b *Block) fits(o *Overlay) error {
	if err := o.RunsInference(); err != nil {
		return err
	}
	if _, err := o.ChoosePoint(b.setup, []schema.Workload{b.workload}); err != nil {
		return err
	}
	return errors.Join(o.unverifiable(b.setup, b.workload), b.impossibleLoad(), b.node.Doubt())
}

func (b *Block) mergeInto(have performance) performance {
	want := performance{Checks: slices.Clone(have.Checks), Constraints: slices.Clone(have.Constraints)}
	if !slices.Contains(want.Checks, checkName) {
		want.Checks = append(want.Checks, checkName)
	}
	for _, c := range slices.Concat(b.inputs, b.limits) {
		if i := want.index(c.Name); i < 0 {
			want.Constraints = append(want.Constraints, c)
		} else if slices.Contains(b.limits, c) {
			want.Constraints[i] = c
		}
	}
	return want
}

var (
	performancePath = []string{"spec", "validation", "performance"}
	checksPath      = slices.Concat(performancePath, []string{"checks"})
	constraintsPath = slices.Concat(performancePath, []string{"constraints"})
)

func (b *Block) edit(d *document, have, want performance) {
	d.ensure(performancePath[:2], "")
	d.ensure(performancePath, "conformance") // aicr's phases run in this order
	d.ensure(checksPath, "constraints")
	if len(want.Checks) > len(have.Checks) && !d.extendFlowList(checksPath, checkName) {
		d.appendItem(checksPath, func(indent int) []string { return []string{spaces(indent) + "- " + checkName} })
	}
	d.ensure(constraintsPath, "")
	for i, c := range want.Constraints {
		if i >= len(have.Constraints) {
			d.appendItem(constraintsPath, c.lines)
		} else if c != have.Constraints[i] {
			d.setValue(constraintsPath, i, c.Value)
		}
	}
	d.replaceComment(constraintsPath, b.commentLines)
}

// saysOnly reports whether after means what before did, but for a performance block of want.
func saysOnly(before, after []byte, want performance) bool {
	overlay, err := Parse(after)
	if err != nil || !reflect.DeepEqual(overlay.performance, want) {
		return false
	}
	rest := func(text []byte) map[string]any {
		var tree map[string]any
		if root, err := parseTree(text); err != nil || root.Decode(&tree) != nil {
			return nil
		}
		spec, _ := tree["spec"].(map[string]any)
		validation, _ := spec["validation"].(map[string]any)
		if delete(validation, "performance"); len(validation) == 0 {
			delete(spec, "validation")
		}
		return tree
	}
	return reflect.DeepEqual(rest(before), rest(after))
}

var valueField = lazy.MustCompile(`(\bvalue["']?\s*:[ \t]*)("[^"]*"|'[^']*'|[^\s#,}](?:[^#,}\r\n]*[^\s#,}])?)`)

// setValue replaces the value of a list's item, and keeps its kind of quotes.
func (d *document) setValue(list []string, item int, value string) {
	line, ok := d.itemField(list, item, "value")
	span := valueField.FindStringSubmatchIndex(d.lines[line])
	if !ok || span == nil {
		d.err = errLayout
		return
	}
	quote, text := `"`, d.lines[line]
	if text[span[4]] == '\'' {
		quote = "'"
	}
	d.splice(line, line+1, text[:span[4]]+quote+value+quote+text[span[5]:])
}
