package trace

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

func write(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func mustRead(t *testing.T, text string, options Options) *Trace {
	t.Helper()
	read, err := Read(write(t, "log", text), options)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return read
}

// outline writes each request as time:input>output, with any cached tokens, conversation and turn.
func outline(r *Replay) string {
	var words []string
	for _, request := range r.Requests {
		word := fmt.Sprintf("%v:%d>%d", request.At, request.Input, request.Output)
		if request.Cached > 0 {
			word += fmt.Sprintf("+%d", request.Cached)
		}
		if request.Turn > 0 {
			word += fmt.Sprintf("@%d.%d", request.Conversation, request.Turn)
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func TestPublicFormatsAreKnownByTheirContent(t *testing.T) {
	for format, c := range map[string]struct{ text, want string }{
		mooncake: {`{"timestamp": 0, "input_length": 600, "output_length": 5, "hash_ids": [0, 1]}
			{"timestamp": 1500, "input_length": 1100, "output_length": 6, "hash_ids": [0, 2, 3]}`,
			"0s:600>5 1.5s:1100>6+512"},
		bailian: {`{"chat_id":7,"parent_chat_id":-1,"timestamp":2,"input_length":40,"output_length":5,"hash_ids":[1,2,3]}
			{"chat_id":8,"parent_chat_id":3,"timestamp":2.5,"input_length":16,"output_length":6,"hash_ids":[9]}
			{"chat_id":10,"parent_chat_id":9,"timestamp":5,"input_length":70,"output_length":8,"hash_ids":[1,2,4,6,7]}
			{"chat_id":9,"parent_chat_id":7,"timestamp":4,"input_length":60,"output_length":7,"hash_ids":[1,2,4,5]}`,
			"0s:40>5@1.1 500ms:16>6@2.1 2s:60>7+32@1.2 3s:70>8+48@1.3"},
		azure: {"TIMESTAMP,NumImages,ContextTokens,GeneratedTokens\n" +
			"2023-11-16 23:59:59.7500000,0,30,4\n2023-11-17 00:00:01.0000000,1,50,6\n", "0s:30>4 1.25s:50>6"},
		burstGPT: {"Timestamp,Session ID,Elapsed time,Model,Request tokens,Response tokens,Total tokens,Log Type\n" +
			"5,,1,A,10,0,10,API log\n7,s1,2,A,20,3,23,Conversation log\n8,,2,B,30,4,34,API log\n" +
			"67,s1,2,A,40,5,45,Conversation log\n", "0s:20>3@1.1 1s:30>4 1m0s:40>5+20@1.2"},
		weka: {`{"block_size":4,"requests":[{"t":0,"in":9,"out":2,"hash_ids":[1,2],"api_time":1},
			{"t":"5","in":"13","out":3,"hash_ids":[1,2,3],"think_time":4}]}`, "0s:9>2@1.1 5s:13>3+8@1.2"},
	} {
		read := mustRead(t, c.text, Options{})
		if got := outline(read.Replay(Cut{}, 0)); read.Format != format || got != c.want {
			t.Errorf("%s is read as %s: %s, want %s", format, read.Format, got, c.want)
		}
	}
}

func TestALogIsTheSameHoweverItWasSaved(t *testing.T) {
	const plain = "time_s,input_tokens,output_tokens\n0,1200,7\n1.5,30,8\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	want := mustRead(t, plain, Options{}).Replay(Cut{}, 0)
	if got := outline(want); got != "0s:1200>7 1.5s:30>8" {
		t.Fatal(got)
	}
	for _, text := range []string{
		utf16,
		"\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
		strings.ReplaceAll(plain, "\n", "\r"),
		"Monday's traffic;;\n\nTime (s);Prompt Tokens;Completion Tokens;\n0;1.200;7;\n;;;\n1,5;30;8;\n",
		"sep=,\n\"Arrival time [ms]\", \"ISL\", \"OSL\"\n100, \"1,200\", 7\n1600, 30.0, 8\n",
		"# input tokens\t# output tokens\ttime in ms\n30\t8\t1500\n1 200\t7\t0\n",
		"| offset | in | out |\n|---|--:|---|\n| 0 s | 1200 | 7 |\n| 1500 ms | 30 | 8 |\n",
		"ts,prompt,prompt_len,max_tokens,output_len\n1700000000,\"a,\nb\",1200,99,7\n1700000001.5,c,30,99,8\n",
		"ts,in,out\n1700000000000,1200,7\nts,in,out\n# restarted\n1700000001500,30,8",
		"ts,in,out\n1700000000000000000,1200,7\n1700000001500000000,30,8",
		"created_at,in,out\n2026-03-04T10:00:00Z,1200,7\n2026-03-04T11:00:01.5+01:00,30,8\n",
		"timestamp,in,out\n\"2026-03-04 10:00:00,000\",1200,7\n\"2026-03-04 10:00:01,500\",30,8\n",
		"timestamp,in,out\n03/04/2026 10:00:00,1200,7\n03/04/2026 10:00:01.5,30,8\n",
		"Date;Time;In;Out\n31.03.2026;23:59:59;1200;7\n01.04.2026;00:00:00,5;30;8\n",
		"date,time,in,out\n2026-03-04 10:00:00,9.1,1200,7\n2026-03-04 10:00:01.5,2.2,30,8\n",
		"time,in,out\n23:59:59,1200,7\n00:00:00.5,30,8\n",
		`{"timestamp_ms":0,"inputTokens":1200,"outputTokens":7}` + "\n\n" +
			`{"outputTokens":"8","inputTokens":30,"timestamp_ms":1.5e3}`,
		`[{"created":1700000000,"prompt":"hi","usage":{"prompt_tokens":1200,"completion_tokens":7,"total_tokens":1207}},
		  {"created":1700000001.5,"prompt":"ho","usage":{"prompt_tokens":30,"completion_tokens":8,"total_tokens":38}}]`,
		"```csv\nTIME,CONTEXTTOKENS,GENERATEDTOKENS\n(s),tokens,\n0,1200,7\n1.5,30,8\nTotal,1230,15\n```\n",
		"// Monday\n```json\n" + `{"time_s":0,"in":1200,"out":7} {"time_s":1.5,"in":30,"out":8}` + "\n```",
		"time,in,out\n59:59.5,1200,7\n00:01.0,30,8\n",
		"request_time  in  out\n1700000000    1200  7\n1700000001.5  30    8\n",
		"elapsed_ms,date,in,out\n900,20260304100000,1200,7\n100,20260304100001.5,30,8\n",
		"@timestamp,usage.prompt_tokens,gen_ai.usage.output_tokens\n" +
			"\"Mar 4, 2026 @ 10:00:00.120\",1200,7\n\"Mar 4, 2026 @ 10:00:01.620\",30,8\n",
		`{"exported":"today","data":[{"time_s":0,"isl":1200,"osl":7},{"time_s":1.5,"isl":30,"osl":8}]}`,
	} {
		if got := mustRead(t, text, Options{}).Replay(Cut{}, 0); got.Hash() != want.Hash() {
			t.Errorf("%q is read as %s", text, outline(got))
		}
	}

	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write([]byte(plain))
	_ = writer.Close()
	read, err := Read(write(t, "log.csv.gz", packed.String()), Options{})
	if err != nil || read.Replay(Cut{}, 0).Hash() != want.Hash() {
		t.Errorf("a packed log is read otherwise: %v", err)
	}
}

func TestAnAmbiguousLogNamesTheFlagThatSettlesIt(t *testing.T) {
	for _, c := range []struct {
		text, flag string
		settled    Options
		want       string
	}{
		{"timestamp,in,out\n0,5,5\n30,5,5", "--time-unit", Options{TimeUnit: time.Millisecond}, "0s:5>5 30ms:5>5"},
		{`{"timestamp":0,"input_length":5,"output_length":5} {"timestamp":2,"input_length":5,"output_length":5}`,
			"--time-unit", Options{TimeUnit: time.Second}, "0s:5>5 2s:5>5"},
		{`{"timestamp":0,"input_length":5,"output_length":5,"hash_ids":[1]}
		  {"timestamp":0.5,"input_length":5,"output_length":5,"hash_ids":[2]}`,
			"--time-unit", Options{TimeUnit: time.Second}, "0s:5>5 500ms:5>5"},
		{"time,in,out\n01:05,5,5\n14:35,5,5", "--time-unit", Options{TimeUnit: time.Minute}, "0s:5>5 13h30m0s:5>5"},
		{"time,in,out\n01:05,5,5\n75:35,5,5", "--time-unit", Options{TimeUnit: time.Second}, "0s:5>5 1h14m30s:5>5"},
		{"time_s;in;out\n0;5;5\n1,500;5;5", "--decimal", Options{Decimal: "comma"}, "0s:5>5 1.5s:5>5"},
		{"time,in,out\n01/02/2026 10:00,5,5\n02/02/2026 10:00,5,5", "--date-order", Options{DateOrder: "dmy"},
			"0s:5>5 24h0m0s:5>5"},
		{"time_s,in,out,hash_ids\n0,300,5,1 2 3\n1,900,5,1 2 4", "--block-tokens", Options{BlockTokens: 100},
			"0s:300>5 1s:900>5+200"},
	} {
		if _, err := Read(write(t, "log", c.text), Options{}); err == nil || !strings.Contains(err.Error(), c.flag) {
			t.Errorf("%q: got the error %v, want one that names %s", c.text, err, c.flag)
		}
		if got := outline(mustRead(t, c.text, c.settled).Replay(Cut{}, 0)); got != c.want {
			t.Errorf("%q: got %s, want %s", c.text, got, c.want)
		}
	}
}

func TestABadRowIsReportedWithItsLine(t *testing.T) {
	const csv = "A title\ntime_s,in,out\n0,5,5\n\n"
	const lines = `{"timestamp":0,"input_length":600,"output_length":5,"hash_ids":[1,2]}` + "\n\n"
	for text, want := range map[string]string{
		csv + "1,-3,5":       `line 5: in "-3" is not a number of tokens`,
		csv + "1,2.5,5":      `line 5: in "2.5" is not a number of tokens`,
		csv + "1,5,99999999": `line 5: out "99999999" is not a number of tokens`,
		csv + "1,1,024,5":    "line 5: the row has 4 cells and the header 3",
		csv + "1,\"5,5\n":    "line 5: extraneous or missing",
		csv + "noon,5,5":     "line 5: time_s is not a number",
		csv + "1e12,5,5":     "line 5: time_s \"1e12\" is more than ten years",
		csv + "1,hunter2,5":  "line 5: in is not a number of tokens",

		lines + `{"created":1,"input_length":9,"output_length":1}`:                    "line 3: timestamp has no value",
		lines + `{"timestamp":1,"input_length":9,"output_length":1,"hash_ids":[1,2]}`: "line 3: 2 blocks of 512",
		lines + `{"timestamp":1,"input_length":9,"output_length":1,"prompt":"hunter`:  "line 3: the file ends inside",
		lines + `{"timestamp":1,"input_length":9,"output_length":1,"prompt":hunter}`:  "line 3: not valid JSON",
		lines + `"hunter"`: "line 3: want an object",
		`{"block_size":64,"requests":[{"t":0,"in":5,"out":1},{"t":1,"in":"x","out":1}]}`: `line 1: request 2: "in" is not`,
		`{"block_size":64,"requests":[{"t":0,"type":"subagent","requests":[{"in":5}]}]}`: `request 1: request 1: "t" is not`,
		"time,in,out\n2026-03-04 10:00:00,5,5\n2026-13-45 10:00:00,5,5":                  "line 3: time \"2026-13-45",
		"when,input_tokens,output_tokens\n1,2,3":                                         "line 1: no column has a time",
		`{"timestamp":0,"input_tokens":5}`:                                               "line 1: no key has the reply's length",
		"\n{\"rows\":\n[{\"time_s\":0,\"in\":5,\"out\":5},\n{}]}":                        "line 4: time_s has no value",
		"time_s,in,out\n":        "has no requests",
		"":                       "has no requests",
		"hunter and other words": "it is no trace",
	} {
		_, err := Read(write(t, "log", text), Options{})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%q: got the error %v, want %s", text, err, want)
		}
	}
}

func TestATimeThatLooksLikeALatencyIsDoubted(t *testing.T) {
	const rows = ",in,out\n5,1,1\n2,1,1\n7,1,1\n3,1,1\n9,1,1\n1,1,1\n4,1,1\n"
	for title, want := range map[string]bool{"time_s": true, "timestamp_s": false} {
		if doubt := mustRead(t, title+rows, Options{}).Doubts; strings.Contains(fmt.Sprint(doubt), "no order of") != want {
			t.Errorf("under %s the doubt is %q", title, doubt)
		}
	}
}

func TestBlockSizeFollowsFromTheLengths(t *testing.T) {
	const text = `{"timestamp":0,"input_length":130,"output_length":5,"hash_ids":["a","b","c"]}
		{"timestamp":9,"input_length":320,"output_length":5,"hash_ids":["a","b","d","e","f"]}`
	read := mustRead(t, text, Options{})
	if got := outline(read.Replay(Cut{}, 0)); read.BlockTokens != 64 || got != "0s:130>5 9ms:320>5+128" {
		t.Errorf("blocks of %d: %s", read.BlockTokens, got)
	}
}

func TestAFolderHoldsWekaConversations(t *testing.T) {
	for scope, want := range map[string]string{
		"local":  "0s:8>1@1.1 0s:8>1@2.1",
		"global": "0s:8>1@1.1 0s:8>1+8@2.1",
	} {
		text := `{"block_size":4,"hash_id_scope":"` + scope + `","requests":[{"t":0,"in":8,"out":1,"hash_ids":[1,2]}]}`
		folder := filepath.Dir(write(t, "a.json", text))
		for name, content := range map[string]string{"b.JSON": text, "README.md": "Traces", "._a.json": "\x00"} {
			if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		read, err := Read(folder, Options{})
		if err != nil {
			t.Fatal(err)
		}
		if got := outline(read.Replay(Cut{}, 0)); got != want {
			t.Errorf("%s ids: got %s, want %s", scope, got, want)
		}
	}
	_, err := Read(filepath.Dir(write(t, "a.json", `{"timestamp":1}`)), Options{})
	if err == nil || !strings.Contains(err.Error(), "a.json: line 1: not a Weka conversation") {
		t.Errorf("got the error %v", err)
	}
}

func TestJSONIsReadAcrossTheReadersBuffer(t *testing.T) {
	const row = `{"time_ms":%d,"input_tokens":%d,"output_tokens":3,"hash_ids":[%s]}` + "\n"
	ids := strings.Repeat("123456,", 9_999)
	text := "# " + strings.Repeat("{", 70_000) + "\n" + fmt.Sprintf(row, 0, 10_000, ids+"1") + "// x\n" + fmt.Sprintf(row, 5, 10_000, ids+"2")
	if got := outline(mustRead(t, text, Options{}).Replay(Cut{}, 0)); got != "0s:10000>3 5ms:10000>3+9999" {
		t.Errorf("got %s", got)
	}
	if _, err := Read(write(t, "log", text+"\n{x}\n"+text), Options{}); err == nil || !strings.HasSuffix(err.Error(), "line 6: not valid JSON") {
		t.Errorf("a bad row gave %v", err)
	}

	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write([]byte(text))
	_ = writer.Flush() // every row is there, and the archive's end is not
	if _, err := Read(write(t, "log.gz", packed.String()), Options{}); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("an archive that is cut short gave %v", err)
	}
}
