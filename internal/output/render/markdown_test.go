package render

import (
	"fmt"
	"html"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"perfdb/internal/output/view"
)

func TestMarkdownKeepsTextFromActing(t *testing.T) {
	for text, want := range map[string]string{
		"output_tok_s at 05:06:07":     "output_tok_s at 05:06:07",
		"<img src=x> [a](b)":           `\<img src=x\> \[a\](b)`,
		"ask @team/gpu of #12 or GH-3": "ask `@team/gpu` of `#12` or `GH-3`",
		"a:tada: :+1:":                 "`a:tada:` `:+1:`",
		"www.a.test http://a.test/_b_": "`www.a.test` `http://a.test/_b_`",
		"@a|@b":                        "`@a`\\|`@b`",
		"`@a`":                         "&#96;`@a`&#96;",
		"see `perfdb check`":           "see `perfdb check`",
		"    1. a":                     `1\. a`,
		"---":                          `\---`,
		"-4.0% under":                  "-4.0% under",
	} {
		if got := escapeMarkdown(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

// cmark-gfm is GitHub's own parser.
func TestAnyTextShowsAsItselfOnGitHub(t *testing.T) {
	if os.Getenv("PERFDB_DRILLS") == "" {
		t.Skip("it needs cmark-gfm; set PERFDB_DRILLS=1")
	}
	parts := strings.Fields("a 1 . ) @u #1 :tada: www.a.test http://a.test u@a.test ` `` \\ | * _ ~ < > <b> [ ] ( ! &amp; $ # - + = 模")
	parts = append(parts, " ", " ")
	random := rand.New(rand.NewPCG(1, 2))
	var blocks view.Blocks
	var texts []string
	for len(texts) < 6000 {
		var built strings.Builder
		for range 1 + random.IntN(7) {
			built.WriteString(parts[random.IntN(len(parts))])
		}
		text := strings.TrimSpace(built.String())
		if text == "" || strings.Contains(text, "`--") { // as messages quote a flag
			continue
		}
		blocks.Paragraph(view.Plain, text)
		blocks.Paragraph(view.Bold, text)
		blocks.Table(view.Table{Columns: []view.Column{{Title: text}}})
		texts = append(texts, text, text, text)
	}
	command := exec.CommandContext(t.Context(), "cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", "-e", "strikethrough")
	command.Stdin = strings.NewReader(markdownOf(blocks))
	page, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	shown := regexp.MustCompile(`(?m)^<(?:p|th)>(?:<strong>)?(.*?)(?:</strong>)?</(?:p|th)>$`).FindAllStringSubmatch(string(page), -1)
	code := regexp.MustCompile(`<code>([^<]*)</code>`)
	live := regexp.MustCompile(`<|@\w|#1|:tada:`)
	for i, text := range texts {
		if i >= len(shown) || html.UnescapeString(code.ReplaceAllString(shown[i][1], "$1")) != text {
			t.Fatalf("%q, written as %q, does not show as itself", text, escapeMarkdown(text))
		}
		if live.MatchString(code.ReplaceAllString(shown[i][1], " ")) {
			t.Fatalf("%q acts: %s", text, shown[i][1])
		}
	}
}

// longView has passing rows, and then failing ones, under two headings and with a repeated first column.
func longView(passing, failing int) view.Judged {
	table := view.Table{Columns: []view.Column{{Title: "workload", Ditto: true}, {Title: "result"}}}
	table.Add("c=1", "passes first")
	for i := range passing {
		table.Add("", fmt.Sprintf("passes %d %s", i, strings.Repeat("模", 60)))
	}
	table.Rows = append(table.Rows, []view.Cell{{Text: "ttft", Style: view.Bold}, {}})
	table.Add("c=2", "passes last")
	for i := range failing {
		table.Rows = append(table.Rows, []view.Cell{{}, {Text: fmt.Sprintf("fails %d %s", i, strings.Repeat("<", 99)), Style: view.Bad}})
	}
	judged := view.Judged{Simulated: true}
	judged.Verdict.Paragraph(view.Bad, "✗ "+strings.Repeat("<", 70_000))
	judged.Evidence.Table(table)
	judged.Launches.Code("sh", "serve "+strings.Repeat("x", 70_000))
	return judged
}

func TestACommentLeavesOutWhatMattersLeast(t *testing.T) {
	for name, c := range map[string]struct {
		view       view.Judged
		has, lacks []string
	}{
		"long texts": {longView(1, 1), []string{"passes 0", "fails 0", "```sh\n# too long for a comment\n```\n\n</details>"}, []string{"serve x", "Left out"}},
		"many that pass": {longView(500, 2), []string{"passes 200", "| **ttft** |  |\n| c=2 | **fails 0", "fails 1", "none of them failing"},
			[]string{"passes 499", "passes last", "<details>"}},
		"many that fail": {longView(5, 400), []string{"fails 200", " of them failing"}, []string{"passes", "fails 399", "none of them"}},
	} {
		got := printed(FormatMarkdown, func(o *Output) { o.comment(c.view) })
		if len(got) > commentLimit || !strings.HasPrefix(got, "**✗ ") {
			t.Errorf("%s: %d bytes, from %.20q on", name, len(got), got)
		}
		for _, text := range append(c.has, "Simulated: ") {
			if !strings.Contains(got, text) {
				t.Errorf("%s: no %q", name, text)
			}
		}
		for _, text := range c.lacks {
			if strings.Contains(got, text) {
				t.Errorf("%s: it has %q", name, text)
			}
		}
	}
}

func TestACommentHasNoSecretThatEscapingWouldHide(t *testing.T) {
	var judged view.Judged
	judged.Verdict.Paragraph(view.Bad, "the key is a*b<c")
	got := printed(FormatMarkdown, func(o *Output) {
		o.Scrub = strings.NewReplacer("a*b<c", "gone").Replace
		o.comment(judged)
	})
	if got != "**the key is gone**\n\n" {
		t.Errorf("got %q", got)
	}
}
