package ingest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	"perfdb/internal/text/input"
)

// yamlText is a YAML document of one of the JSON formats.
var yamlText = textFormat{
	name:  "YAML",
	limit: input.MaxYAML, tooLarge: errYAMLTooLarge,
	matches: func(_ *draft, head string) bool {
		return yamlStart.MatchString(head) && (yamlResult.MatchString(head) || yamlConfig.MatchString(head))
	},
	read: readYAML,
}

var (
	yamlStart  = regexp.MustCompile(`^(\s*(#.*|---)\r?\n)*\s*\w+:\s`)
	yamlResult = regexp.MustCompile(`(?m)^(scenario|benchmarks):\s*(#.*)?$|^\s+(request_performance|time_to_first_token|guidellm_version):`)
	yamlConfig = regexp.MustCompile(`(?m)^load:\s`)

	errYAMLTooLarge = fmt.Errorf("%w: it is YAML over the limit of 4 MiB, aliases expanded; import the same report as JSON", ErrUnknownFormat)
)

func readYAML(d *draft, text string) error {
	d.format = ""
	value, err := firstDocument(text)
	syntax, isSyntax := errors.AsType[*input.SyntaxError](err)
	switch {
	case errors.Is(err, input.ErrYAMLTooLarge):
		return errYAMLTooLarge
	case err != nil && !yamlResult.MatchString(text):
		return fmt.Errorf("%w: %w", ErrUnknownFormat, err)
	case isSyntax:
		return atLine(syntax.Line, errors.New("this is not valid YAML: "+syntax.Reason))
	case err != nil:
		return err
	}
	document, err := json.Marshal(withoutInfinities(value))
	if err != nil {
		return err
	}
	err = d.readJSON(bytes.NewReader(document))
	if errors.Is(err, ErrUnknownFormat) {
		return fmt.Errorf("%w: it is YAML, but not that of a tool that perfdb reads", ErrUnknownFormat)
	} else if inner := errors.Unwrap(err); inner != nil {
		return inner // the line is that of the JSON
	}
	return err
}

func firstDocument(text string) (value any, err error) {
	documents, err := input.GeneratedYAML([]byte(text))
	if len(documents) > 0 {
		err = documents[0].Decode(&value)
	}
	return value, err
}

// withoutInfinities turns .inf and .nan, which JSON lacks, into null.
func withoutInfinities(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for name, item := range value {
			value[name] = withoutInfinities(item)
		}
	case []any:
		for i, item := range value {
			value[i] = withoutInfinities(item)
		}
	case float64:
		return finite(value)
	}
	return value
}
