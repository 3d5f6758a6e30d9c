package secret

import (
	"strings"

	"perfdb/internal/text/lazy"
)

const secretWord = `(?P<secret>` + wordPattern + `)`

// places mark a secret by where it stands, or by its shape. Each has a group named secret.
var places = []*lazy.Regexp{
	// A password in a URL may hold a slash, unless it starts like a port.
	lazy.MustCompile(`://[^\s/:@"']*:(?P<secret>[^\s/"']+|\d*[^\s\d/"'][^\s"'@]*)@`),
	lazy.MustCompile(`https?://(?P<secret>[^\s/:@"']+)@`),
	lazy.MustCompile(`(?i:proxy)=["']?[\w.%-]+:(?P<secret>[^\s/"'][^\s"']*)@`),
	lazy.MustCompile(`\blogin\b[^\n;&|]* -p[ =]?` + secretWord),
	lazy.MustCompile(`\bwandb +login +(?:--(?:relogin|verify) +)*(?P<secret>\w[^\s;&|]+)`),
	lazy.MustCompile(`\bsshpass +-p *` + secretWord),
	lazy.MustCompile(`\bcurl\b[^\n;&|]* (?:-[a-zA-Z]*u *|--user[ =])["']?[^\s:"']*:(?P<secret>[^\s"']+)`),
	lazy.MustCompile(`\b(?:echo(?: +-n)?|printf(?: +["']?%s["']?)?) +` + secretWord +
		` *\|[^\n;&|]*--(?:password-stdin|with-token)`),
	lazy.MustCompile(`\bBearer +(?P<secret>[\w.~+/=-]{8,})`),
	lazy.MustCompile(`\b(?P<secret>hf_[A-Za-z0-9]{20,}|sk-[\w-]{20,}|nvapi-[\w-]{20,}|gh[pousr]_\w{20,}` +
		`|AKIA[A-Z0-9]{16}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})`),
}

func (r redactor) redactPlaced(text string) string {
	for _, place := range places {
		var out strings.Builder
		done := 0
		group := 2 * place.SubexpIndex("secret")
		for _, match := range place.FindAllStringSubmatchIndex(text, -1) {
			start, end := match[group], match[group+1]
			if r.onSecret != nil {
				r.onSecret(text[start:end])
			}
			out.WriteString(text[done:start] + Redacted)
			done = end
		}
		if done > 0 {
			text = out.String() + text[done:]
		}
	}
	return text
}
