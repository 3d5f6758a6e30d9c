package ingest

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"perfdb/ingest/internal/record"
	"perfdb/internal/setup"
	"perfdb/internal/text/lazy"
	"perfdb/internal/text/secret"
	"perfdb/schema"
)

// A pathPattern takes values from the end of a file's path, as {name}/{engine_commit}-rep*/*.json does.
type pathPattern struct {
	parts    []string
	keys     []schema.Key // of the placeholders
	isFolder bool
	readings []reading // the first that matches counts
}

// A reading divides a path at the first and at the last places that a pattern allows.
type reading struct{ early, late *regexp.Regexp }

var (
	patternPart = lazy.MustCompile(`\{[^{}/]*\}|\*\*/|\*+|.`)
	tagName     = lazy.MustCompile(`^[\w-]+$`)
	// Words for columns in a pattern. A repeat is a launch of its own, so its number is only a tag.
	placeholders = map[string]string{
		"time": "started_at", "timestamp": "started_at", "version": "engine_version",
		"sha": "engine_commit", "quant": "quantization", "repeat": "tags.repeat",
	}
)

func parsePattern(text string) (pathPattern, error) {
	pattern := pathPattern{parts: patternPart.FindAllString(strings.Trim(strings.TrimPrefix(text, "./"), "/"), -1)}
	for _, part := range pattern.parts {
		if part == "{" || part == "}" {
			return pathPattern{}, errors.New("a brace has no partner; write a placeholder as {name}")
		}
		if part[0] != '{' {
			continue
		}
		key, err := placeholderKey(strings.TrimSpace(part[1 : len(part)-1]))
		if err != nil {
			return pathPattern{}, err
		}
		if slices.ContainsFunc(pattern.keys, func(k schema.Key) bool { return k.String() == key.String() }) {
			return pathPattern{}, fmt.Errorf("it has %s twice", part)
		}
		pattern.keys = append(pattern.keys, key)
	}
	if len(pattern.keys) == 0 {
		return pathPattern{}, errors.New("it has no placeholder, such as {name}, {gpu} or {date}")
	}
	pattern.isFolder = strings.HasSuffix(text, "/")
	for _, gpu := range []string{knownGPU, anyText} {
		early, earlyErr := regexp.Compile(pattern.expression(gpu, false))
		late, lateErr := regexp.Compile(pattern.expression(gpu, true))
		if err := cmp.Or(earlyErr, lateErr); err != nil {
			return pathPattern{}, err
		}
		pattern.readings = append(pattern.readings, reading{early, late})
	}
	return pattern, nil
}

const (
	anyText  = `[^/]+?`
	knownGPU = `(?i:(?:(?:nvidia|amd)[-_ ])?(?:g?[abh]\d\d?0[a-z]?|[lt]\d0?s?|v100|mi\d{3}x?|[rg]tx[^/]*?))(?:[-_ ][^/]+?)??`
)

// expression lets free text end at the first place that it can or, if late is set, at the last.
func (p pathPattern) expression(gpu string, late bool) string {
	var expression strings.Builder
	expression.WriteString(`(?s)(?:^|/)`)
	keys := p.keys
	for i, part := range p.parts {
		var form string
		switch {
		case part == "**/":
			expression.WriteString(`(?:[^/]+/)*?`)
			continue
		case part[0] == '*':
			form = `[^/]*?`
		case part[0] == '{':
			form = "(" + valuePattern(keys[0], gpu) + ")"
			keys = keys[1:]
		default:
			form = regexp.QuoteMeta(part)
		}
		beforeLiteral := i+1 < len(p.parts) && !strings.ContainsAny(p.parts[i+1], "{*")
		if late && beforeLiteral && strings.ContainsAny(part, "{*") {
			form = greedy.Replace(form)
		}
		expression.WriteString(form)
	}
	if p.isFolder { // and anything in it
		expression.WriteString(`(?:/.*)?`)
	}
	return expression.String() + "$"
}

var greedy = strings.NewReplacer("+?", "+", "*?", "*", "??", "?")

// placeholderKey takes a word that is no column for a tag, unless it looks like a column misspelt.
func placeholderKey(word string) (schema.Key, error) {
	if column, ok := placeholders[strings.ToLower(word)]; ok {
		word = column
	}
	key, err := schema.ParseKey(word)
	if err == nil {
		return key, setup.CheckKey(key)
	}
	isTypo := slices.ContainsFunc(schema.Results.Names(), func(column string) bool {
		return len(word) >= 4 && levenshtein.ComputeDistance(strings.ToLower(word), column) <= 1+len(word)/10
	})
	if isTypo || !tagName.MatchString(word) {
		return schema.Key{}, err
	}
	return schema.ParseKey("tags." + word)
}

// valuePattern knows the form of some values, so that {name}-{engine_commit} divides a-b-52be12c rightly.
func valuePattern(key schema.Key, gpu string) string {
	switch {
	case key.Column.Name == "gpu":
		return gpu
	case key.Column.Name == "engine_commit":
		return `[0-9a-fA-F]{4,64}`
	case key.Column.Kind == schema.Int:
		return `\d+[kK]?`
	case key.Column.Kind == schema.Float:
		return `\d+(?:\.\d+)?|inf`
	case key.Column.Kind == schema.Time:
		day := `\d{4}[-_./]?\d\d[-_./]?\d\d|\d\d?[-_. ]\w+[-_. ]\d{4}|\d{10}|\d{4}-\d\d`
		return `(?:` + day + `)(?:[T_ -]?\d\d[-_:]?\d\d(?:[-_:]?\d\d)?Z?)?`
	}
	return anyText
}

// read returns what a path says, and whether it matches.
func (p pathPattern) read(path string) (setup.Corrections, bool, error) {
	at := slices.IndexFunc(p.readings, func(r reading) bool { return r.early.MatchString(path) })
	if at < 0 {
		return nil, false, nil
	}
	pairs := p.pairs(p.readings[at].early.FindStringSubmatch(path))
	if others := p.pairs(p.readings[at].late.FindStringSubmatch(path)); !slices.Equal(pairs, others) {
		return nil, true, fmt.Errorf("in two ways, as %s and as %s (write the fixed parts out in the pattern)",
			secret.Redact(strings.Join(pairs, " ")), secret.Redact(strings.Join(others, " ")))
	}
	values, err := setup.ParseCorrections(pairs)
	return values, true, err
}

func (p pathPattern) pairs(match []string) (pairs []string) {
	for i, key := range p.keys {
		if value := match[i+1]; key.Column.Kind != schema.Float || value != "inf" { // an endless rate is none
			pairs = append(pairs, key.String()+"="+value)
		}
	}
	return pairs
}

// unpacked returns the path that a file would have once its archives were unpacked.
func unpacked(file string) string {
	names := strings.Split(filepath.ToSlash(file), "/")
	for i, name := range names {
		if name != "" {
			names[i] = record.Base(name)
		}
	}
	return strings.Join(names, "/")
}

// readPatterns takes values from the source's path, by the first pattern that matches it.
func (s *source) readPatterns() {
	if len(s.settings.patterns) == 0 || s.sourcePath == "" {
		return
	}
	var paths []string
	for _, file := range []string{s.ShownPath(), s.Path} { // a run of several files goes by its folder, or by one of them
		file = filepath.ToSlash(withoutHome(absolute(file)))
		paths = append(paths, unpacked(file), file)
	}
	paths = slices.Compact(paths)
	for _, pattern := range s.settings.patterns {
		for _, path := range paths {
			values, matches, err := pattern.read(path)
			if err != nil {
				s.pathErr = fmt.Errorf("matches --path, but %w", err)
				return
			}
			if matches {
				s.fromPath = values
				return
			}
		}
	}
	s.pathErr = errors.New("does not match --path")
}
