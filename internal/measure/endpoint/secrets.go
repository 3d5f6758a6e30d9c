package endpoint

import "perfdb/internal/text/secret"

// authorize moves every credential into the headers and remembers it for Scrub.
func (c *Client) authorize(options Options) {
	c.secrets.AddURL(c.base)
	c.secrets.AddBody(options.ExtraBody)
	if options.APIKey != "" {
		c.header.Set("Authorization", "Bearer "+options.APIKey)
		c.secrets.Add(options.APIKey)
	}
	if user := c.base.User; user != nil {
		c.header.Set("Authorization", "Basic "+secret.BasicAuth(user))
		c.base.User = nil
	}
	for name, value := range options.Headers {
		c.header.Set(name, value)
		c.secrets.AddHeader(name, value)
	}
}

// Secrets returns the credentials that this client sends.
func (c *Client) Secrets() secret.Values {
	return c.secrets
}

// Scrub removes this client's credentials from text that a server or the HTTP
// library wrote, since either may echo them.
func (c *Client) Scrub(text string) string {
	return c.secrets.Scrub(text)
}

// ScrubName is Scrub for what identifies a run: a name, a version, a command.
func (c *Client) ScrubName(name string) string {
	return c.secrets.ScrubName(name)
}
