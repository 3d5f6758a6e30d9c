package secret

import (
	"strings"
	"sync"

	"perfdb/internal/text/lazy"
	"perfdb/schema"
)

// A Scrubber knows the secrets of one command, and cleans what leaves it: by
// their values, and by the names and places that mark any other. The zero value
// knows none yet. It is safe for concurrent use.
type Scrubber struct {
	mutex sync.RWMutex
	known Values
	// faint are the short values of the process's variables. A model or a flag may have
	// one by chance, and no id may depend on the machine, so only messages lose them.
	faint Values
}

// Learn adds secrets that the command was given.
func (s *Scrubber) Learn(values Values) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.known.AddAll(values)
}

// Such a value is more likely a setting than a secret, and a name may well hold it.
var plainValue = lazy.MustCompile(`^([A-Za-z][a-z]{0,11}|[A-Z]{1,12}|[~.]?/.*)$`)

// LearnEnvironment adds the credentials among variables, given as NAME=value.
// Nobody chose them for this command, so it takes only the likely ones.
func (s *Scrubber) LearnEnvironment(environment []string) {
	var found Values
	for _, variable := range environment {
		if name, value, _ := strings.Cut(variable, "="); !isLabel(name, value) {
			found.AddEnvironment([]string{strings.TrimSpace(variable)})
		}
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, spelling := range found.spellings {
		switch {
		case plainValue.MatchString(spelling):
		case len(spelling) < unmistakable:
			s.faint.Add(spelling)
		default:
			s.known.Add(spelling)
		}
	}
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
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	return RedactMessage(s.faint.ScrubName(s.known.ScrubName(text)))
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
