package secret

import (
	"regexp"
	"strings"
	"sync"

	"perfdb/schema"
)

// A Scrubber knows the secrets of one command, and cleans what leaves it: by
// their values, and by the names and places that mark any other. The zero value
// knows none yet. It is safe for concurrent use.
type Scrubber struct {
	mutex sync.RWMutex
	known Values
}

// Learn adds secrets that the command was given.
func (s *Scrubber) Learn(values Values) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.known.AddAll(values)
}

var (
	// Such a value is more likely a setting than a secret, and a name may well hold it.
	plainValue  = regexp.MustCompile(`^([A-Za-z][a-z]{0,11}|[A-Z]{1,12}|[~.]?/.*)$`)
	randomValue = regexp.MustCompile(`[A-Za-z0-9]{16}`)
	// Many variables that end in KEY hold a label.
	credentialKey = regexp.MustCompile(`(?i)(api|access|private|secret|auth)_?key$`)
)

// LearnEnvironment adds the credentials among variables, given as NAME=value.
// Nobody chose them for this command, so it takes only the likely ones.
func (s *Scrubber) LearnEnvironment(environment []string) {
	var likely Values
	for _, variable := range environment {
		name, value, _ := strings.Cut(variable, "=")
		isLabel := strings.HasSuffix(strings.ToUpper(name), "KEY") && !credentialKey.MatchString(name) &&
			!randomValue.MatchString(value)
		if isLabel {
			continue
		}
		var found Values
		found.AddEnvironment([]string{name + "=" + strings.TrimSpace(value)})
		for _, spelling := range found.spellings {
			if !plainValue.MatchString(spelling) {
				likely.Add(spelling)
			}
		}
	}
	s.Learn(likely)
}

// LearnArgs adds the values of the flags that have a secret's name.
func (s *Scrubber) LearnArgs(args []string) {
	var given Values
	for i, word := range args {
		name, value, attached := strings.Cut(word, "=")
		if !strings.HasPrefix(name, "--") || !IsName(name) {
			continue
		}
		if !attached && i+1 < len(args) && !strings.HasPrefix(args[i+1], "--") {
			value = args[i+1]
		}
		given.Add(value)
	}
	s.Learn(given)
}

// Text removes the known secrets from any text, such as results.
func (s *Scrubber) Text(text string) string {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	return s.known.ScrubName(text)
}

// Message removes them from a note, a warning or an error, and those that a name marks too.
func (s *Scrubber) Message(text string) string {
	return RedactMessage(s.Text(text))
}

// Row cleans a row that is about to be stored. It changes no map or list in place.
func (s *Scrubber) Row(row *schema.Result) {
	for _, column := range schema.Results.Columns {
		if strings.HasSuffix(column.Name, "_id") {
			continue
		}
		var clean any
		switch value := column.Get(row).(type) {
		case string:
			clean = s.Text(value)
		case []string:
			clean = mapped(value, s.Text)
		case map[string]string:
			clean = mappedPairs(value, func(_, text string) string { return s.Text(text) })
		default:
			continue
		}
		_ = column.Set(row, clean) // a column takes what it gave
	}
	RedactRow(row)
}
