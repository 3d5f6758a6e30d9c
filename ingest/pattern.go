package ingest

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"perfdb/internal/setup"
	"perfdb/schema"
)

// A pathPattern takes values from the end of a file's path, as {name}/{engine_commit}-rep*/*.json does.
type pathPattern struct {
	keys       []schema.Key // of the groups
	expression *regexp.Regexp
}

var (
	patternPart = regexp.MustCompile(`\{[^{}/]*\}|\*\*/|\*+|.`)
	tagName     = regexp.MustCompile(`^[\w-]+$`)
	// Words for columns in a pattern. A repeat is a launch of its own, so its number is only a tag.
	placeholders = map[string]string{
		"time": "started_at", "timestamp": "started_at", "version": "engine_version",
		"sha": "engine_commit", "quant": "quantization", "repeat": "tags.repeat",
	}
)

func parsePattern(text string) (pathPattern, error) {
	var pattern pathPattern
	var expression strings.Builder
	expression.WriteString(`(?s)(?:^|/)`)
	for _, part := range patternPart.FindAllString(strings.Trim(strings.TrimPrefix(text, "./"), "/"), -1) {
		switch {
		case part == "**/":
			expression.WriteString(`(?:[^/]+/)*?`)
		case part[0] == '*':
			expression.WriteString(`[^/]*?`)
		case part == "{" || part == "}":
			return pathPattern{}, errors.New("a brace has no partner; write a placeholder as {name}")
		case part[0] == '{':
			key, err := placeholderKey(strings.TrimSpace(part[1 : len(part)-1]))
			if err != nil {
				return pathPattern{}, err
			}
			if slices.ContainsFunc(pattern.keys, func(k schema.Key) bool { return k.String() == key.String() }) {
				return pathPattern{}, fmt.Errorf("it has %s twice", part)
			}
			pattern.keys = append(pattern.keys, key)
			expression.WriteString("(" + valuePattern(key) + ")")
		default:
			expression.WriteString(regexp.QuoteMeta(part))
		}
	}
	if len(pattern.keys) == 0 {
		return pathPattern{}, errors.New("it has no placeholder, such as {name}, {gpu} or {date}")
	}
	if strings.HasSuffix(text, "/") { // a folder, and anything in it
		expression.WriteString(`(?:/.*)?`)
	}
	var err error
	pattern.expression, err = regexp.Compile(expression.String() + "$")
	return pattern, err
}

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
func valuePattern(key schema.Key) string {
	switch {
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
	return `[^/]+?`
}

// read returns what a path says, and whether it matches.
func (p pathPattern) read(path string) (setup.Corrections, bool, error) {
	match := p.expression.FindStringSubmatch(path)
	if match == nil {
		return nil, false, nil
	}
	var pairs []string
	for i, key := range p.keys {
		if value := match[i+1]; key.Column.Kind != schema.Float || value != "inf" { // an endless rate is none
			pairs = append(pairs, key.String()+"="+value)
		}
	}
	values, err := setup.ParseCorrections(pairs)
	return values, true, err
}

// readPatterns takes values from the source's path, by the first pattern that matches it.
func (s *source) readPatterns() {
	if len(s.settings.patterns) == 0 || s.sourcePath == "" {
		return
	}
	shown := withoutHome(absolute(s.ShownPath()))
	paths := []string{shown}
	if s.ShownPath() != s.Path { // a run of several files goes by its folder, or by one of them
		paths = append(paths, withoutHome(absolute(s.Path)))
	}
	for _, pattern := range s.settings.patterns {
		for _, path := range paths {
			values, matches, err := pattern.read(filepath.ToSlash(path))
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
