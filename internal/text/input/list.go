package input

import "strings"

// SplitList cuts text at the commas that are outside brackets.
func SplitList(text string) []string {
	var items []string
	depth, start := 0, 0
	for i, char := range text {
		switch {
		case char == '{' || char == '[':
			depth++
		case char == '}' || char == ']':
			depth--
		case char == ',' && depth <= 0:
			items = append(items, strings.TrimSpace(text[start:i]))
			start = i + 1
		}
	}
	return append(items, strings.TrimSpace(text[start:]))
}
