package spelling

import (
	"regexp"
	"strings"
	"sync"

	"perfdb/internal/text/lazy"
)

// It is large, and only an import needs it.
var dateInName = sync.OnceValue(func() *regexp.Regexp {
	const (
		gap     = `[-_. ]`
		year    = `20\d\d`
		number  = `(?:0?[1-9]|[12]\d|3[01])`
		month   = `(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)`
		weekday = `(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?,?` + gap + `)?`
		clock   = `(?:[T_. -]{0,3}\d\d[-_:.h]?\d\d(?:[-_:.m]?\d\ds?(?:[._]\d{3,6})?)?(?:Z|` + gap + `?UTC|[-+]\d\d:?[03]0)?)?`
	)
	days := strings.Join([]string{
		year + gap + `?[01]\d` + gap + `?[0-3]\d`,
		year + gap + number + gap + number,
		number + gap + number + gap + year,
		`[23]\d[-_](?:0[1-9]|1[0-2])[-_][0-3]\d`,
		`[0-3]\d[-_][0-3]\d[-_]2\d`,
		year + gap + `?` + month + gap + `?` + number,
		number + gap + `?` + month + `(?:` + gap + `?(?:20)?\d\d)?`,
		month + gap + `?` + number + `(?:,?` + gap + `(?:20)?\d\d)?`,
		month + gap + `?` + year,
		`20[23]\d[-_.](?:0[1-9]|1[0-2]|` + month + `|W\d\d)`,
	}, "|")
	expression := regexp.MustCompile(`(?i)(?:^|[-_. =])(?:date=)?` + weekday + `(?:` + days + `)` + clock + `($|[-_. ])`)
	expression.Longest()
	return expression
})

// A full date needs no gap around it, as in run20260304.
var joinedDate = lazy.MustCompile(`[-_. ]?20\d\d[-_.]?[01]\d[-_.]?[0-3]\d([T_ -]?\d\d[-_:]?\d\d([-_:]?\d\d)?Z?)?`)

// WithoutDate returns a folder's name without the date and time in it, which may leave nothing.
func WithoutDate(name string) string {
	name = dateInName().ReplaceAllString(name, "$1")
	return strings.Trim(joinedDate.ReplaceAllString(name, ""), "-_. ")
}
