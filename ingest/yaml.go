package ingest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/goccy/go-yaml"

	"perfdb/internal/text/yamllimit"
)

// The parser holds about a hundred times a document's size.
const maxYAMLSize = 4 << 20

// yamlText is a YAML document of one of the JSON formats.
var yamlText = textFormat{
	name:  "YAML",
	limit: maxYAMLSize, tooLarge: errYAMLTooLarge,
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
	if _, err := yamllimit.Tokenize(text); err != nil {
		if yamlResult.MatchString(text) {
			return err
		}
		return fmt.Errorf("%w: %w", ErrUnknownFormat, err)
	}
	var value any
	if err := yaml.UnmarshalWithOptions([]byte(text), &value, yaml.AllowDuplicateMapKey()); err != nil {
		// The parser's own text would quote the file, secrets and all.
		if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil && yamlResult.MatchString(text) {
			return atLine(syntax.GetToken().Position.Line, errors.New("this is not valid YAML: "+syntax.GetMessage()))
		}
		return fmt.Errorf("%w: it is not valid YAML", ErrUnknownFormat)
	}
	var document bytes.Buffer
	if err := writeJSON(&document, value); err != nil {
		return err
	}
	err := d.readJSON(&document)
	if errors.Is(err, ErrUnknownFormat) {
		return fmt.Errorf("%w: it is YAML, but not that of a tool that perfdb reads", ErrUnknownFormat)
	} else if inner := errors.Unwrap(err); inner != nil {
		return inner // the line is that of the JSON
	}
	return err
}

// writeJSON stops at the limit, since aliases can multiply a document's size.
func writeJSON(out *bytes.Buffer, value any) error {
	if out.Len() > 2*maxYAMLSize { // quotes make JSON the longer
		return errYAMLTooLarge
	}
	var err error
	separator := ""
	switch value := value.(type) {
	case map[string]any:
		out.WriteByte('{')
		for _, name := range slices.Sorted(maps.Keys(value)) {
			out.WriteString(separator)
			separator, err = ",", cmp.Or(err, writeJSON(out, name), out.WriteByte(':'), writeJSON(out, value[name]))
		}
		out.WriteByte('}')
	case []any:
		out.WriteByte('[')
		for _, item := range value {
			out.WriteString(separator)
			separator, err = ",", cmp.Or(err, writeJSON(out, item))
		}
		out.WriteByte(']')
	default:
		text, encodeErr := json.Marshal(value)
		if encodeErr != nil { // .inf or .nan
			text = []byte("null")
		}
		out.Write(text)
	}
	return err
}
