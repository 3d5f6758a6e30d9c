package runner

import (
	"errors"
	"fmt"

	"perfdb/runner/internal/load"
	"perfdb/runner/internal/prompt"
)

// This file has what a dataset file's prompts share. By default a unique heading
// keeps each from the cache; with Point.SharePrefixes, all have the same one.

func (p Point) validateSharing() error {
	if p.SharePrefixes && !p.readsFile() {
		return errors.New("--share-prefixes is for the prompts of a --dataset file; " +
			"a trace shares its own, and made-up prompts share --prefix-tokens")
	}
	return nil
}

// heading returns the line that opens a file's row, when it is sent as request or
// conversation n. Each pass over the file begins cold, or it would repeat whole prompts.
func (g *generator) heading(n int) []byte {
	if !g.point.SharePrefixes {
		return g.dataset.corpus.Heading(g.markers.Add(1))
	}
	const spread = 0x9e3779b97f4a7c15
	pass := uint64(n / g.dataset.rows.count())
	return g.dataset.corpus.Heading(g.shared + pass*spread)
}

// measureSharing finds how much of each row's beginning the rows before it have.
func (d *dataset) measureSharing() {
	var buffers [2][]byte
	text := func(n, side int) []byte {
		buffers[side] = d.rows.text(n, buffers[side])
		return buffers[side]
	}
	prompt.SharedBeginnings(d.rows.count(), text, func(n, shared int) { d.rows.entry(n).shared = int32(shared) })
}

// reuse turns the bytes that a row shares into tokens, once the server has counted
// its prompt. It is nil where that cannot be done, as when bytes are images.
func (d *dataset) reuse(e *load.Exchange) *load.Reuse {
	if !d.sharePrefixes || d.hasMedia || e.Reply.Usage.Prompt <= 0 {
		return nil
	}
	row := d.rows.entry(e.Request.Index)
	tokens := e.Reply.Usage.Prompt * int(row.shared) / int(row.size)
	const unevenness = 5 // bytes to the token may differ by a fifth between the parts of a prompt
	return &load.Reuse{Tokens: tokens, Unsure: tokens / unevenness}
}

// Less is a common phrase, which fills no block of a cache or saves little.
const (
	longBeginning = 256 // bytes
	notableShare  = 0.1
)

// lostSharing is a warning, unless the first so many rows share little or may keep what they do.
func (d *dataset) lostSharing(requests int) string {
	if d.sharePrefixes || d.fileHash == "" {
		return ""
	}
	var shared, all int
	for _, row := range d.rows.index[:min(requests, d.rows.count())] {
		all += int(row.size)
		if row.shared >= longBeginning {
			shared += int(row.shared)
		}
	}
	share := float64(shared) / float64(all)
	if share < notableShare {
		return ""
	}
	return fmt.Sprintf("%.0f%% of the dataset's text is in beginnings that its prompts share, and perfdb keeps those "+
		"from the prefix cache, which lengthens TTFT; to let them hit it, give --share-prefixes", share*100)
}
