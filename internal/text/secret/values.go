package secret

import (
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"perfdb/internal/text/compact"
	"perfdb/internal/text/lazy"
)

// Shorter values would blank out parts of ordinary words.
const shortestValue = 4

// A value of this length is no part of a name by chance, as "llama3" may be.
const unmistakable = 12

// A key such as "test", "EMPTY" or "1234" is a placeholder, which a name may hold by chance.
var placeholder = lazy.MustCompile(`^([A-Za-z]{1,7}|\d{1,7})$`)

// Values are the credentials that were given to a server, which may echo them
// without any name that marks them. The zero value holds none.
type Values struct {
	spellings []string // longest first
}

// Add keeps a credential as it is, and as a URL or JSON may spell it.
func (v *Values) Add(value string) {
	quoted := compact.Text(value)
	inJSON := quoted[1 : len(quoted)-1]
	for _, spelling := range []string{value, url.QueryEscape(value), inJSON, strings.ReplaceAll(inJSON, "/", `\/`)} {
		if len(spelling) >= shortestValue && !slices.Contains(v.spellings, spelling) {
			v.spellings = append(v.spellings, spelling)
		}
	}
	slices.SortFunc(v.spellings, func(a, b string) int { return len(b) - len(a) })
}

// AddAll keeps the credentials of other too.
func (v *Values) AddAll(other Values) {
	for _, spelling := range other.spellings {
		v.Add(spelling)
	}
}

// AddHeader keeps a header's value if it is a credential, with the parts that a
// server may echo alone: what follows a scheme such as Bearer, and each cookie's value.
func (v *Values) AddHeader(name, value string) {
	if RedactPair(name, value) == value {
		return
	}
	v.Add(value)
	for part := range strings.SplitSeq(value, ";") {
		part = strings.TrimSpace(part)
		v.Add(strings.TrimSpace(part[strings.IndexAny(part, " =")+1:]))
	}
}

// AddURL keeps the credentials before an address's host and in its query.
func (v *Values) AddURL(address *url.URL) {
	if user := address.User; user != nil {
		v.Add(BasicAuth(user))
		if password, _ := user.Password(); password != "" {
			v.Add(password)
		} else {
			v.Add(user.Username()) // a token in the user's place
		}
	}
	for name, values := range address.Query() {
		if pair := "?" + name + "=x"; Redact(pair) != pair {
			for _, value := range values {
				v.Add(value)
			}
		}
	}
}

// AddBody keeps the members of a JSON object that have a credential's name.
func (v *Values) AddBody(object map[string]any) {
	for key, value := range object {
		switch value := value.(type) {
		case map[string]any:
			v.AddBody(value)
		case string:
			if IsName(key) {
				v.Add(value)
			}
		}
	}
}

// Scrub removes the credentials from text.
func (v *Values) Scrub(text string) string {
	for _, spelling := range v.spellings {
		text = strings.ReplaceAll(text, spelling, Redacted)
	}
	return text
}

// ScrubName is Scrub for what identifies a run. Placeholders stay, and a short value does inside a longer word.
func (v *Values) ScrubName(name string) string {
	for _, spelling := range v.spellings {
		switch {
		case !strings.Contains(name, spelling) || placeholder.MatchString(spelling):
		case len(spelling) >= unmistakable:
			name = strings.ReplaceAll(name, spelling, Redacted)
		default:
			word := regexp.MustCompile(`(^|[^\w.-]|\\[nt])` + regexp.QuoteMeta(spelling) + `($|[^\w.-]|\.(?:\s|$))`)
			for range 2 { // two in a row share the character between them
				name = word.ReplaceAllString(name, "${1}"+Redacted+"${2}")
			}
		}
	}
	return name
}

// BasicAuth spells a URL's credentials as the Authorization header has them.
func BasicAuth(user *url.Userinfo) string {
	password, _ := user.Password()
	return base64.StdEncoding.EncodeToString([]byte(user.Username() + ":" + password))
}
