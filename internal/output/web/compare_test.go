package web

import (
	"fmt"
	"html"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"perfdb/internal/test/rowtest"
	"perfdb/schema"
)

// stored makes a warehouse of rowtest's notation. Its runs have the ids id(1), id(2) and so on.
func stored(notations ...string) memory {
	var diary rowtest.Diary
	var warehouse memory
	for _, run := range diary.Select(notations...).Runs() {
		warehouse = append(warehouse, schema.Bundle{Results: run})
	}
	return warehouse
}

func id(n int) string { return fmt.Sprintf("%06dabcdef0123", n) }

func ticks(runs ...int) string {
	var params []string
	for _, n := range runs {
		params = append(params, "run="+id(n))
	}
	return "/compare?" + strings.Join(params, "&")
}

var footer = regexp.MustCompile(`<footer>.*<code>(.*)</code></footer>`)

func commandOf(page string) string {
	if match := footer.FindStringSubmatch(page); match != nil {
		return html.UnescapeString(match[1])
	}
	return ""
}

func wantNone(t *testing.T, page string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if strings.Contains(html.UnescapeString(page), text) {
			t.Errorf("%q is on the page", text)
		}
	}
}

const (
	reference = "name=tp8-ref output_tok_s=1000,1002,998"
	tuned     = "name=tuned flags.n=512 output_tok_s=1044,1046,1042"
)

func TestTicksBecomeTheSidesOfACommand(t *testing.T) {
	t.Parallel()
	const loads = " concurrency=1,8 output_tok_s=100,700"
	for name, test := range map[string]struct {
		runs        []string
		ticked      []int
		sides, text string
	}{
		"the newest of each": {[]string{reference, tuned}, []int{6, 3}, "tp8-ref tuned", "+4.4%"},
		"every launch":       {[]string{reference, tuned}, []int{1, 2, 3, 4, 5, 6}, "tp8-ref tuned", "+4.4%"},
		"a run for each load": {
			[]string{"name=a" + loads, "name=b flags.n=2" + loads}, []int{1, 2, 3, 4}, "a b", "c=8",
		},
		"a name for each load": {
			[]string{"name=a1,a8" + loads, "name=b1,b8" + loads}, []int{1, 2, 3, 4},
			"'run_id=" + id(1) + "|" + id(2) + "' 'run_id=" + id(3) + "|" + id(4) + "'", "c=8",
		},
		"an earlier setup of a name": {
			[]string{reference, tuned, "name=tuned flags.n=8 output_tok_s=500"}, []int{3, 6},
			"tp8-ref 'run_id=" + id(4) + "|" + id(5) + "|" + id(6) + "'", "+4.4%",
		},
		"two setups of a name": {
			[]string{"name=n flags.seqs=8,64 output_tok_s=500,900"}, []int{1, 2}, id(1) + " " + id(2), "seqs=64",
		},
		"launches of one setup": {[]string{reference}, []int{1, 3}, id(1) + " " + id(3), "each is a side of its own"},
		"an unpaired candidate": {
			[]string{reference, "name=odd concurrency=2 output_tok_s=9", tuned}, []int{3, 4, 7}, "tp8-ref tuned",
			"tp8-ref and odd have no workload in common",
		},
		"an unpaired oldest": {
			[]string{"name=odd concurrency=2 output_tok_s=9", reference, tuned}, []int{1, 4, 7}, "tp8-ref tuned",
			"Reference\n      <input name=\"ref\" value=\"tp8-ref\"",
		},
		"a removed run":    {[]string{reference, tuned}, []int{3, 6, 99}, "tp8-ref tuned", "Run 000099ab is not in the warehouse"},
		"the loads of one": {[]string{"name=a" + loads}, []int{1, 2}, "", "all of one setup"},
	} {
		t.Run(name, func(t *testing.T) {
			response := get(dashboard(stored(test.runs...), Options{}), ticks(test.ticked...))
			page := response.Body.String()
			if got := strings.TrimPrefix(commandOf(page), "perfdb compare "); got != test.sides || response.Code != http.StatusOK {
				t.Errorf("status %d, with the sides %s, want %s", response.Code, got, test.sides)
			}
			wantTexts(t, page, test.text)
			wantNone(t, page, "No comparison")
		})
	}
}

var downloadLink = regexp.MustCompile(`href="([^"]*download=[^"]*)"`)

func TestADownloadHoldsWhatWasShown(t *testing.T) {
	t.Parallel()
	later := stored(reference, tuned, "name=tuned flags.n=8 output_tok_s=875")
	warehouse := later[:6]
	handler := dashboard(&warehouse, Options{})
	const target = "/compare?ref=tp8-ref&ref=tuned"
	before := map[string]string{}
	for _, match := range downloadLink.FindAllStringSubmatch(get(handler, target).Body.String(), 3) {
		address := html.UnescapeString(match[1])
		before[address] = get(handler, address).Body.String()
	}
	warehouse = later
	wantTexts(t, get(handler, target).Body.String(), "-12.5%")
	var names []string
	for address, file := range before {
		response := get(handler, address)
		names = append(names, strings.TrimPrefix(response.Header().Get("Content-Disposition"), "attachment; filename="))
		if response.Body.String() != file || !strings.Contains(address, "png") && !strings.Contains(file, "+4.4%") {
			t.Errorf("%s has changed", address)
		}
		if response := get(dashboard(later, Options{}), address); response.Code != http.StatusGone {
			t.Errorf("after a restart, %s has status %d", address, response.Code)
		}
	}
	if slices.Sort(names); !slices.Equal(names, []string{"comparison.png", "comparison.svg", "tuned-vs-tp8-ref.html"}) {
		t.Errorf("the files are %q", names)
	}
}

func TestFileNames(t *testing.T) {
	t.Parallel()
	for title, want := range map[string]string{
		"History of seqs/n=256": "history-of-seqs-n-256", "../..": "report", "夜间 vs \"a\"\r\n": "夜间-vs-a",
		strings.Repeat("x", 300): strings.Repeat("x", 60),
	} {
		if got := fileName(title); got != want {
			t.Errorf("%q is saved as %q, want %q", title, got, want)
		}
	}
}
