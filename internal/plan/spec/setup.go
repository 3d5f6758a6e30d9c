package spec

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"perfdb/internal/setup"
	"perfdb/internal/text/lazy"
	"perfdb/internal/text/secret"
)

// Setup is what the user says of a run and of what served it.
type Setup struct {
	Name string
	Tags map[string]string // without secrets; nil if there are none
	From string            // --setup-from as given; ReadSetupFrom turns it into Stated.SetupFrom
	setup.Stated
}

func parseGPUs(text string) (int, error) {
	gpus, err := strconv.Atoi(text)
	if err != nil {
		return 0, fmt.Errorf("%q is not a whole number", text)
	}
	if gpus < 1 {
		return 0, errors.New("give the number of GPUs in use, 1 or more, or leave it out")
	}
	return gpus, nil
}

var tagStart = lazy.MustCompile(`^\s*[\w.-]+=`)

func parseTags(text string) (map[string]string, error) {
	// A comma separates tags, as in a REF, unless it is part of one value.
	pairs := strings.Split(text, ",")
	if slices.ContainsFunc(pairs, func(pair string) bool { return !tagStart.MatchString(pair) }) {
		pairs = []string{text}
	}
	tags := map[string]string{}
	for _, pair := range pairs {
		key, value, found := strings.Cut(pair, "=")
		key = strings.TrimPrefix(strings.TrimSpace(key), "tags.")
		if !found || key == "" {
			return nil, fmt.Errorf("%q is not key=value, as in --tag pr=280", text)
		}
		tags[key] = secret.RedactPair(key, strings.TrimSpace(value))
	}
	return tags, nil
}

// ReadSetupFrom returns the description of a container that --setup-from gives:
// a file, "-" for stdin, or the JSON itself. Without the flag it returns nil.
func ReadSetupFrom(from string, stdin io.Reader) ([]byte, error) {
	source := stdin
	switch {
	case from == "":
		return nil, nil
	case from[0] == '{' || from[0] == '[': // "$(docker inspect …)"; as a path it would be printed, secrets and all
		source = strings.NewReader(from)
	case from != "-":
		file, err := os.Open(from)
		if err != nil {
			return nil, fmt.Errorf("--setup-from: %w; "+
				"give a file with the output of docker inspect or kubectl get pod -o json, or a manifest", err)
		}
		defer file.Close()
		source = file
	}
	text, err := setup.ReadSetupFrom(source)
	if err != nil {
		return nil, fmt.Errorf("--setup-from: %w", err)
	}
	return text, nil
}
