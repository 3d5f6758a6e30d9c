package importing

// shortName cuts the middle out of a very long name, since names differ at either end.
func shortName(name string) string {
	const eachEnd = 36
	letters := []rune(name)
	if len(letters) <= 2*eachEnd+1 {
		return name
	}
	return string(letters[:eachEnd]) + "…" + string(letters[len(letters)-eachEnd:])
}
