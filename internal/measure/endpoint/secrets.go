package endpoint

import (
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"perfdb/internal/setup/launch"
)

// authorize moves every credential into the headers and remembers it for Scrub.
func (c *Client) authorize(options Options) {
	c.rememberURL(c.base)
	c.rememberBody(options.ExtraBody)
	if options.APIKey != "" {
		c.header.Set("Authorization", "Bearer "+options.APIKey)
		c.remember(options.APIKey)
	}
	if user := c.base.User; user != nil {
		c.header.Set("Authorization", "Basic "+basicAuth(user))
		c.base.User = nil
	}
	for name, value := range options.Headers {
		c.header.Set(name, value)
		if launch.RedactPair(name, value) != value {
			c.rememberHeader(value)
		}
	}
}

func basicAuth(user *url.Userinfo) string {
	password, _ := user.Password()
	return base64.StdEncoding.EncodeToString([]byte(user.Username() + ":" + password))
}

// rememberHeader also takes the parts that a server may echo alone: what follows
// a scheme such as Bearer, and each cookie's value.
func (c *Client) rememberHeader(value string) {
	c.remember(value)
	for part := range strings.SplitSeq(value, ";") {
		part = strings.TrimSpace(part)
		c.remember(strings.TrimSpace(part[strings.IndexAny(part, " =")+1:]))
	}
}

func (c *Client) rememberURL(address *url.URL) {
	if user := address.User; user != nil {
		c.remember(basicAuth(user))
		if password, _ := user.Password(); password != "" {
			c.remember(password)
		} else {
			c.remember(user.Username()) // a token in the user's place
		}
	}
	for name, values := range address.Query() {
		if pair := "?" + name + "=x"; launch.Redact(pair) != pair {
			for _, value := range values {
				c.remember(value)
			}
		}
	}
}

func (c *Client) rememberBody(object map[string]any) {
	for key, value := range object {
		switch value := value.(type) {
		case map[string]any:
			c.rememberBody(value)
		case string:
			if launch.IsSecret(key) {
				c.remember(value)
			}
		}
	}
}

// remember keeps a secret as it is, and as a URL or JSON may spell it.
func (c *Client) remember(secret string) {
	for _, spelling := range []string{secret, url.QueryEscape(secret), strings.ReplaceAll(secret, "/", `\/`)} {
		if len(spelling) >= shortestSecret && !slices.Contains(c.secrets, spelling) {
			c.secrets = append(c.secrets, spelling)
		}
	}
	slices.SortFunc(c.secrets, func(a, b string) int { return len(b) - len(a) })
}

// Shorter values would blank out parts of ordinary words.
const shortestSecret = 4

// A key such as "test", "EMPTY" or "1234" is a placeholder, which a name may hold by chance.
var placeholder = regexp.MustCompile(`^([A-Za-z]{1,7}|\d{1,7})$`)

// Scrub removes this client's credentials from text that a server or the HTTP
// library wrote, since either may echo them.
func (c *Client) Scrub(text string) string {
	for _, secret := range c.secrets {
		text = strings.ReplaceAll(text, secret, launch.Redacted)
	}
	return text
}

// ScrubName is Scrub for what identifies a run: a name, a version, a command.
func (c *Client) ScrubName(name string) string {
	for _, secret := range c.secrets {
		if !placeholder.MatchString(secret) {
			name = strings.ReplaceAll(name, secret, launch.Redacted)
		}
	}
	return name
}
