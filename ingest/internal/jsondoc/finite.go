package jsondoc

import (
	"bytes"

	"golang.org/x/text/transform"
)

// finiteJSON turns the bare NaN and Infinity that Python writes into null.
type finiteJSON struct {
	transform.NopResetter
	inString, escaped bool
}

func (f *finiteJSON) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	for nSrc < len(src) {
		room := min(len(src)-nSrc, len(dst)-nDst)
		plain := f.plainPrefix(src[nSrc : nSrc+room])
		nDst += copy(dst[nDst:], src[nSrc:nSrc+plain])
		nSrc += plain
		if nSrc == len(src) {
			break
		}
		switch rest := src[nSrc:]; {
		case len(dst)-nDst < len("null"):
			return nDst, nSrc, transform.ErrShortDst
		case len(rest) < len("-Infinity") && !atEOF:
			return nDst, nSrc, transform.ErrShortSrc
		}
		replacement, length := src[nSrc:nSrc+1], 1
		for _, word := range []string{"NaN", "Infinity", "-Infinity"} {
			if bytes.HasPrefix(src[nSrc:], []byte(word)) {
				replacement, length = []byte("null"), len(word)
			}
		}
		nDst += copy(dst[nDst:], replacement)
		nSrc += length
	}
	return nDst, nSrc, nil
}

// plainPrefix returns the length of what precedes a byte that may start such a word.
func (f *finiteJSON) plainPrefix(data []byte) int {
	for i, c := range data {
		switch {
		case f.escaped:
			f.escaped = false
		case c == '"':
			f.inString = !f.inString
		case f.inString:
			f.escaped = c == '\\'
		case c == 'N' || c == 'I' || c == '-':
			return i
		}
	}
	return len(data)
}
