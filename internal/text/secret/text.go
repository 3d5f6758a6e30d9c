package secret

import (
	"slices"
	"strings"

	"perfdb/internal/text/lazy"
	"perfdb/internal/text/shell"
)

const (
	quotedPattern = `\\"(?:[^\\]|\\[^"])*\\"|"(?:[^"\\]|\\.)*"|'[^']*'`
	// A quote inside a word opens a string only if that closes within the word.
	// Otherwise it ends a string around the whole command.
	piecePattern = `\$\([^)]*\)|\$\{[^}]*\}|<[\w ./-]+>|\\[^"\r\n]|[^\s"'\\;&|>]|[;&|]+[^\s;&|"']`
	wordPattern  = `(?:` + quotedPattern + `|` + piecePattern + `)` +
		`(?:` + piecePattern + `|"[^\s",][^\s"]*"|'[^\s',][^\s']*')*`
)

var (
	anyName = lazy.MustCompile(`[\w-][\w.-]*`)

	shellValue  = lazy.MustCompile(`^(?:` + wordPattern + `|\\?["'][^\n]+)`)
	quotedValue = lazy.MustCompile(`^(?:` + quotedPattern + `)`)
	listValue   = lazy.MustCompile(`^\[[^\]]*\]`)
	queryValue  = lazy.MustCompile(`^[^\s&#"']+`)
	fieldValue  = lazy.MustCompile(`^(?i:(?:bearer|basic|token) +)?[^\s"',}]+`)

	// Between a flag and its values: blanks and continuations, or the punctuation of a list.
	flagGap     = lazy.MustCompile(`^(?:["']?,\s*|["']?\s*\n\s*- +|["']?(?:[ \t]|\\[ \t]*\r?\n)+)`)
	fieldGap    = lazy.MustCompile(`^(?:\\?["'])?(?:[ \t]*:[ \t]*|[ \t]+=[ \t]+)`)
	endOfValues = lazy.MustCompile(`^(?:\d?>|#|< )`)
	noValue     = lazy.MustCompile(`^(?i:none|null|true|false)(?:$|[\s,})])`)
	reference   = lazy.MustCompile(`\$\{?(\w+)`)
	// In a message, such a word after a name is the rest of the sentence.
	proseWord = lazy.MustCompile(`^([A-Za-z][a-z]{0,11}|\d[\d.,]{0,6})[,.;:)]?$`)
)

// Redact hides the secrets in a command or any other text: the values of flags,
// variables, headers and keys with a secret's name, credentials in URLs, and
// tokens of well-known shapes. The text need not be valid shell.
func Redact(text string) string {
	return redactor{}.redact(text)
}

// RedactMessage is Redact for sentences, which may speak of a flag or a token without giving one.
func RedactMessage(text string) string {
	return redactor{prose: true}.redact(text)
}

func (r redactor) redact(text string) string {
	const shortestShape = 20
	if len(text) < shortestShape && !strings.ContainsAny(text, " \t\n=:,") { // as most cells are
		return text
	}
	r.holders = map[string]bool{}
	clean := r.redactNamed(text)
	if len(r.holders) > 0 { // K=secret; vllm serve --api-key $K
		clean = r.redactNamed(text)
	}
	return r.redactPlaced(clean)
}

type redactor struct {
	holders  map[string]bool     // variables that a secret value refers to
	onSecret func(secret string) // may be nil
	prose    bool
}

type span struct{ start, end int }

func (r redactor) redactNamed(text string) string {
	var out strings.Builder
	done := 0
	for _, at := range anyName.FindAllStringIndex(text, -1) {
		if at[0] < done {
			continue
		}
		name := text[at[0]:at[1]]
		for _, secret := range r.valuesOf(text, span{at[0], at[1]}) {
			value := text[secret.start:secret.end]
			if r.prose && text[at[1]] != '=' && proseWord.MatchString(value) {
				break
			}
			if value == "" || isSetting(name, value) && !r.holders[name] {
				continue
			}
			for _, match := range reference.FindAllStringSubmatch(value, -1) {
				r.holders[match[1]] = true
			}
			if r.onSecret != nil && (!isLabel(name, value) || r.holders[name]) {
				r.onSecret(value)
			}
			out.WriteString(text[done:secret.start] + Redacted)
			done = secret.end
		}
	}
	return out.String() + text[done:]
}

// valuesOf finds the secrets that follow a name.
func (r redactor) valuesOf(text string, at span) []span {
	name, rest := text[at.start:at.end], text[at.end:]
	before := text[max(at.start-1, 0):at.start]
	assigned := strings.HasPrefix(rest, "=")
	if assigned && (before == "?" || before == "&") && (IsName(name) || isSecretParameter(name)) {
		return matchAt(queryValue, text, at.end+1)
	}
	if !assigned && name[0] != '-' && !fieldGap.MatchString(rest) || !mayHold(name) && !r.holders[name] {
		return nil
	}
	switch {
	case isTokenOfText(text[:at.start], name):
		return nil
	case assigned:
		value := assignedValue(text, at.end+1, before)
		if len(value) == 1 && takesSeveral(name) {
			return append(value, flagValues(text, value[0].end, true)...)
		}
		return value
	case name[0] == '-':
		return flagValues(text, at.end, takesSeveral(name))
	case before == "/" || before == "{" && strings.HasPrefix(rest, ":-"): // an image's tag, or ${NAME:-default}
		return defaultValue(text, at.end, before)
	}
	start := at.end + len(fieldGap.FindString(rest))
	if noValue.MatchString(text[start:]) {
		return nil
	}
	return firstMatchAt(text, start, quotedValue, listValue, fieldValue)
}

// isTokenOfText reads the word before a name, as in "time to first token: 20 ms".
func isTokenOfText(before, name string) bool {
	before, spaced := strings.CutSuffix(before, " ")
	word := before[strings.LastIndexAny(before, " \t\n(")+1:]
	return spaced && strings.EqualFold(name, "token") && slices.Contains(textTokenWords, strings.ToLower(word))
}

func isSecretParameter(name string) bool {
	name = strings.ToLower(name)
	return name == "key" || name == "sig" || name == "code" || strings.HasSuffix(name, "signature")
}

func defaultValue(text string, start int, before string) []span {
	if before == "/" {
		return nil
	}
	return firstMatchAt(text, start+len(":-"), quotedValue, fieldValue)
}

// assignedValue finds the value of NAME=value, which reaches to the closing
// quote where the name follows an opening one.
func assignedValue(text string, start int, before string) []span {
	if noValue.MatchString(text[start:]) {
		return nil
	}
	if before == `"` || before == "'" {
		value, _, closed := strings.Cut(text[start:], before)
		if closed && value != "" && !strings.Contains(value, " -") && !strings.HasSuffix(value, `\`) {
			return []span{{start, start + len(value)}}
		}
	}
	return firstMatchAt(text, start, listValue, shellValue)
}

func flagValues(text string, from int, several bool) []span {
	var values []span
	for {
		gap := flagGap.FindString(text[from:])
		start := from + len(gap)
		if gap == "" || shell.IsFlag(strings.TrimLeft(text[start:], `"'`)) || endOfValues.MatchString(text[start:]) {
			return values
		}
		pattern := shellValue
		if strings.Contains(gap, ",") && quotedValue.MatchString(text[start:]) {
			pattern = quotedValue
		}
		value := matchAt(pattern, text, start)
		values = append(values, value...)
		if len(value) == 0 || !several {
			return values
		}
		from = value[0].end
	}
}

func firstMatchAt(text string, start int, patterns ...*lazy.Regexp) []span {
	for _, pattern := range patterns {
		if found := matchAt(pattern, text, start); found != nil {
			return found
		}
	}
	return nil
}

// matchAt returns the span that pattern matches at start, inside its quotes if
// it is one string.
func matchAt(pattern *lazy.Regexp, text string, start int) []span {
	value := pattern.FindString(text[start:])
	if value == "" {
		return nil
	}
	quote := 0
	if quotedValue.FindString(value) == value {
		quote = strings.IndexAny(value, `"'`) + 1
	}
	return []span{{start + quote, start + len(value) - quote}}
}
