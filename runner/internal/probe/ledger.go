package probe

import (
	"fmt"
	"strings"

	"perfdb/schema"
)

const (
	ledgerEntries = 74
	recapEntries  = 16
	longQuestions = 3
)

var (
	ships = strings.Fields("Heron Marlin Comet Willow Falcon Amber Otter Meadow Anchor Lantern Swift Coral Thistle")
	ports = strings.Fields("Lisbon Bergen Dublin Naples Boston Sydney Venice Bristol Hamburg Havana Osaka")
	goods = strings.Fields("figs timber salt wool copper tea glass rice paper coal honey rope silk wheat nails oil wine")
)

// ledger returns a long text whose end repeats lines from far before it, so that
// only attention over the whole context predicts them, and prompts that ask for such a line.
func ledger() (long text, asked []text) {
	var body strings.Builder
	body.WriteString("The harbour master's ledger\n\n")
	for n := 1; n <= ledgerEntries; n++ {
		body.WriteString(entry(n))
	}
	body.WriteString("\nThe auditor copied these entries from the ledger above:\n\n")
	for i := range longQuestions {
		plain := fmt.Sprintf("%sEntry %d:", body.String(), 5+13*i)
		asked = append(asked, text{
			name: fmt.Sprintf("ask-long-%d", i+1), kind: schema.TextLong,
			plain: plain, messages: []message{{"user", plain}},
		})
	}
	for i := range recapEntries {
		body.WriteString(entry(1 + i*37%50))
	}
	return text{name: "long-1", kind: schema.TextLong, plain: body.String()}, asked
}

// entry mixes its lists by squares, so that no line follows from the one before.
func entry(n int) string {
	pick := func(list []string, salt int) string { return list[(n*n*salt+n*(salt+4))%101%len(list)] }
	return fmt.Sprintf("Entry %d: the %s came from %s with %d crates of %s.\n",
		n, pick(ships, 7), pick(ports, 19), 10+n*n*31%89, pick(goods, 43))
}
