package spec

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"perfdb/internal/text/input"
	"perfdb/internal/text/lazy"
)

const maxVariants = 1000

var (
	variableName = lazy.MustCompile(`^[A-Za-z_][\w-]*$`)
	plainWord    = lazy.MustCompile(`^[\w.+:/=@-]*$`)
)

// A Variant is one setup of a sweep: a value for each variable.
type Variant struct {
	names  []string
	Values map[string]string
	title  string
}

// With returns the variant with one more variable.
func (v Variant) With(name, value string) Variant {
	values := map[string]string{name: value}
	maps.Copy(values, v.Values)
	return Variant{names: append(slices.Clone(v.names), name), Values: values}
}

// Titled returns the variant with a shorter text than its label for a run's name.
func (v Variant) Titled(title string) Variant {
	v.title = title
	return v
}

// Title is what a run's name calls the variant.
func (v Variant) Title() string { return cmp.Or(v.title, v.Label()) }

// Label is as "n=256,kv=fp8", and empty without a sweep.
func (v Variant) Label() string {
	return strings.Join(v.pairs(), ",")
}

func (v Variant) pairs() []string {
	var pairs []string
	for _, name := range v.names {
		pairs = append(pairs, name+"="+v.Values[name])
	}
	return pairs
}

// Fill replaces each variable's {name} in text.
func (v Variant) Fill(text string) string {
	var replacements []string
	for _, name := range v.names {
		replacements = append(replacements, "{"+name+"}", v.Values[name])
	}
	return strings.NewReplacer(replacements...).Replace(text)
}

// For returns the spec with the variant's values filled in, and added as tags.
func (s Spec) For(v Variant) Spec {
	fill := func(from settings) settings {
		filled := settings{}
		for name, value := range from {
			value.texts = slices.Clone(value.texts)
			for i, text := range value.texts {
				value.texts[i] = v.Fill(text)
			}
			filled[name] = value
		}
		return filled
	}
	s.top = fill(s.top)
	delete(s.top, keySweep)
	s.workloads = slices.Clone(s.workloads)
	for i, workload := range s.workloads {
		s.workloads[i] = fill(workload)
	}
	if len(v.names) > 0 {
		tags := s.top[keyTag]
		tags.texts = append(v.pairs(), tags.texts...)
		s.top[keyTag] = tags
	}
	return s
}

// AsRun returns a stored spec as its own run had it, with the sweep's values filled in.
func (s Spec) AsRun() Spec {
	variant, _ := VariantOf(s.Recorded.Variant) // nothing is run
	return s.For(variant)
}

// VariantOf reads a Label, and reports whether all of its values are plain words.
func VariantOf(label string) (variant Variant, isPlain bool) {
	isPlain = true
	for _, pair := range input.SplitList(label) {
		name, value, isPair := strings.Cut(pair, "=")
		isPlain = isPlain && isPair && IsPlainWord(value)
		if isPair {
			variant = variant.With(name, value)
		}
	}
	return variant, isPlain
}

// A Variable is one --sweep. Its first value is the reference's.
type Variable struct {
	Name   string
	Values []string
}

// Variables returns the sweep's lists, however large their product.
func (s Spec) Variables() ([]Variable, error) {
	sweep := s.top[keySweep]
	var variables []Variable
	for _, text := range sweep.texts {
		name, values, err := parseVariable(text, sweep.typed)
		if err != nil {
			return nil, sweep.errorf("%w", err)
		}
		if slices.ContainsFunc(variables, func(v Variable) bool { return v.Name == name }) {
			return nil, sweep.errorf("%s is given twice; list its values once, as %[1]s=1,2", name)
		}
		variables = append(variables, Variable{name, values})
	}
	return variables, nil
}

// Variants returns the product of the sweep's lists, or one empty Variant
// where there is no sweep.
func (s Spec) Variants() ([]Variant, error) {
	variables, err := s.Variables()
	if err != nil {
		return nil, err
	}
	variants := []Variant{{}}
	for _, variable := range variables {
		if len(variants)*len(variable.Values) > maxVariants {
			return nil, s.top[keySweep].errorf("over the limit of %d setups; perfdb tune searches more", maxVariants)
		}
		var product []Variant
		for _, variant := range variants {
			for _, value := range variable.Values {
				product = append(product, variant.With(variable.Name, value))
			}
		}
		variants = product
	}
	return variants, nil
}

// IsPlainWord reports whether a shell reads text as it is, in quotes or not.
func IsPlainWord(text string) bool { return plainWord.MatchString(text) }

func parseVariable(text string, typed bool) (name string, values []string, err error) {
	name, list, ok := strings.Cut(text, "=")
	name = strings.TrimSpace(name)
	if !ok || !variableName.MatchString(name) {
		return "", nil, fmt.Errorf("%q is not a name and its values, such as n=128,256", text)
	}
	values = input.SplitList(list)
	if len(slices.Compact(slices.Sorted(slices.Values(values)))) < len(values) {
		return "", nil, fmt.Errorf("%s has a value twice; --repeat measures a setup again", name)
	}
	for _, value := range values {
		// The value becomes part of a shell command, and a file is only data.
		if !typed && !IsPlainWord(value) {
			return "", nil, fmt.Errorf("%q has characters that a shell obeys; "+
				"give it with --sweep on the command line", value)
		}
	}
	return name, values, nil
}
