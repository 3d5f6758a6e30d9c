package ingest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"perfdb/ingest/internal/record"
	"perfdb/internal/text/input"
	"perfdb/internal/text/lazy"
)

var (
	yamlStart  = lazy.MustCompile(`^(\s*(#.*|---)\n)*\s*\w+:\s`)
	yamlResult = lazy.MustCompile(`(?m)^(scenario|benchmarks):\s*(#.*)?$|` +
		`^\s+(request_performance|time_to_first_token|guidellm_version):`)
	yamlConfig = lazy.MustCompile(`(?m)^load:\s`)

	errYAMLTooLarge = fmt.Errorf("%w: it is YAML %w; import the same report as JSON",
		ErrUnknownFormat, input.ErrYAMLTooLarge)
)

// isYAML reports whether a file starts like a YAML document of one of the JSON formats.
func isYAML(head string) bool {
	head = input.TidyYAML(head)
	return yamlStart.MatchString(head) && (yamlResult.MatchString(head) || yamlConfig.MatchString(head))
}

func (s *source) readYAML(r io.Reader) error {
	text, err := io.ReadAll(&input.LimitedReader{R: r, Left: input.MaxYAML, Err: errYAMLTooLarge})
	if err != nil {
		return err
	}
	value, err := firstDocument(text)
	syntax, isSyntax := errors.AsType[*input.SyntaxError](err)
	switch {
	case errors.Is(err, input.ErrYAMLTooLarge):
		return errYAMLTooLarge
	case err != nil && !yamlResult.MatchString(input.TidyYAML(string(text))):
		return fmt.Errorf("%w: %w", ErrUnknownFormat, err)
	case isSyntax:
		return record.AtLine(syntax.Line, errors.New("this is not valid YAML: "+syntax.Reason))
	case err != nil:
		return err
	}
	document, err := json.Marshal(withoutInfinities(value))
	if err != nil {
		return err
	}
	err = s.readJSON(bytes.NewReader(document), 1)
	if errors.Is(err, ErrUnknownFormat) {
		return fmt.Errorf("%w: it is YAML, but not that of a tool that perfdb reads", ErrUnknownFormat)
	}
	if located, ok := errors.AsType[*record.LineError](err); ok {
		return located.Err // the line is that of the JSON
	}
	return err
}

func firstDocument(text []byte) (value any, err error) {
	documents, err := input.GeneratedYAML(text)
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
		return record.Finite(value)
	}
	return value
}
