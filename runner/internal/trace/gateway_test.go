package trace

import (
	"fmt"
	"strings"
	"testing"
)

func TestAGatewaysLogIsReadWithItsFailuresAndItsCache(t *testing.T) {
	const (
		good      = `{"time_s":1,"max_tokens":99,"usage":{"prompt_tokens":50,"completion_tokens":7}}`
		sessions  = "time_s,in,out,session_id,cached_tokens\n"
		anthropic = `{"time_s":%d,"session":"a","usage":{"input_tokens":%d,"output_tokens":7,` +
			`"cache_read_input_tokens":%d,"cache_creation_input_tokens":%d}}`
	)
	for _, c := range []struct {
		text, want string
		skipped    int
	}{
		{`{"time_s":0,"prompt_tokens":50,"max_tokens":99}` + good, "0s:50>7", 1},
		{`{"time_s":0,"usage":null}` + good + `{"time_s":2,"prompt_tokens":5,"completion_tokens":null}`, "0s:50>7", 2},
		{`{"data":[{"time_s":0},` + good + `]}`, "0s:50>7", 1},
		{good + `{"time_s":2,"input_tokens":5,"output_tokens":6}`, "0s:50>7 1s:5>6", 0},
		{"time_s,in,out\n0,,\n1,50,7\n2,50,\n3,50,NULL\n4,50", "0s:50>7", 4},
		{"timestamp,start_time,in,out\n1700000009,1700000000,5,6\n1700000003,1700000001,7,8", "0s:5>6 1s:7>8", 0},

		{fmt.Sprintf(anthropic+anthropic, 0, 4, 0, 800, 1, 4, 800, 96), "0s:804>7@1.1 1s:900>7+800@1.2", 0},
		{fmt.Sprintf(anthropic+anthropic, 0, 804, 0, 800, 1, 900, 800, 96), "0s:804>7@1.1 1s:900>7+800@1.2", 0},

		{sessions + "0,100,1,a,\n1,90,1,b,\n2,0,0,a,\n3,150,1,a,\n4,40,1,a,\n5,60,1,a,\n6,200,1,,",
			"0s:100>1@1.1 1s:90>1@2.1 3s:150>1+100@1.2 4s:40>1@1.3 5s:60>1+40@1.4 6s:200>1", 1},
		{sessions + "0,100,1,a,30\n1,150,1,a,64\n2,200,1,a,160\n3,90,1,a,32\n4,95,1,a,0",
			"0s:100>1@1.1 1s:150>1+64@1.2 2s:200>1+150@1.3 3s:90>1+32@1.4 4s:95>1@1.5", 0},
	} {
		read := mustRead(t, c.text, Options{})
		replay := read.Replay(Cut{}, 0)
		if got := outline(replay); got != c.want || replay.Empty != c.skipped || read.Doubts != nil {
			t.Errorf("%s\nis read as %s, less %d, with doubts %q", c.text, got, replay.Empty, read.Doubts)
		}
	}
}

func TestACapInPlaceOfTheRepliesIsDoubted(t *testing.T) {
	doubts := mustRead(t, "time_s,in,max_tokens\n0,5,4096", Options{}).Doubts
	if len(doubts) != 1 || !strings.Contains(doubts[0], "max_tokens stands in") {
		t.Errorf("the doubts are %q", doubts)
	}
}

func TestUnixTimesThatASpreadsheetRoundedAreRefused(t *testing.T) {
	_, err := Read(write(t, "log", "timestamp,in,out\n1.77353E+12,5,5\n1.77354E+12,5,5"), Options{})
	if err == nil || !strings.Contains(err.Error(), "a spreadsheet has rounded") {
		t.Error(err)
	}
	exact := mustRead(t, "timestamp,in,out\n1.77353E+12,5,5\n1.7735300015E+12,5,5", Options{})
	if got := outline(exact.Replay(Cut{}, 0)); got != "0s:5>5 1.5s:5>5" {
		t.Error(got)
	}
}
