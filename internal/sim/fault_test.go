package sim

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"
)

func TestFaults(t *testing.T) {
	for kind, want := range map[FaultKind]struct {
		status          int
		text, errorCode string
		done            bool
		err             error
	}{
		HTTPError:   {500, "", "500", false, nil},
		StreamError: {200, " the| old", "500", true, nil},
		Cut:         {200, " the| old", "", false, io.ErrUnexpectedEOF},
		NoFinish:    {200, " the| old", "", true, nil},
		Silence:     {200, " the| old", "", false, context.DeadlineExceeded},
	} {
		t.Run(string(kind), func(t *testing.T) {
			inBubble(t, Config{Fault: Fault{Kind: kind}}, func(t *testing.T, c *client) {
				ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
				defer cancel()
				r := c.do(ctx, http.MethodPost, completionsPath, "{"+forced(0, 4, 4)+"}")
				equal(t, "status", r.status, want.status)
				equal(t, "text", r.each("choices.0.text"), want.text)
				equal(t, "error", r.each("error.code"), want.errorCode)
				equal(t, "finish reason", r.each("choices.0.finish_reason"), "")
				equal(t, "[DONE]", r.lines[len(r.lines)-1] == "[DONE]", want.done)
				if !errors.Is(r.err, want.err) {
					t.Errorf("reading ended with %v, want %v", r.err, want.err)
				}

				r = c.do(ctx, http.MethodPost, completionsPath, `{"prompt":"a","max_tokens":1}`)
				equal(t, "finish reason when not streamed", r.each("choices.0.finish_reason"), "")
				equal(t, "successes", c.metric("request_success_total"), "0 0 0")
			})
		})
	}
}

func TestFaultSchedule(t *testing.T) {
	c := listen(t, Config{Fixed: &Fixed{}, Fault: Fault{Kind: HTTPError, After: 3, Every: 2}})
	statuses := func(n int) (got []int) {
		for range n {
			got = append(got, c.post(completionsPath, forced(0, 1, 1)).status)
		}
		return got
	}
	equal(t, "at first", fmt.Sprint(statuses(7)), "[200 200 200 200 500 200 500]")
	c.SetFault(Fault{Kind: HTTPError, After: 1})
	equal(t, "switched", fmt.Sprint(statuses(3)), "[200 500 500]")
	c.SetFault(Fault{})
	equal(t, "switched off", fmt.Sprint(statuses(1)), "[200]")
	equal(t, "requests kept without Record", len(c.Requests()), 0)
}

func TestKeepAlive(t *testing.T) {
	inBubble(t, Config{Fixed: &Fixed{TTFT: 25 * ms}, Dialect: Dialect{KeepAlive: 10 * ms}}, func(t *testing.T, c *client) {
		r := c.post(completionsPath, forced(0, 1, 1))
		equal(t, "comments", fmt.Sprint(r.lines[:2], r.times[:3]), "[: keep-alive : keep-alive] [10ms 20ms 25ms]")
	})
}

func TestCloseCutsAnswers(t *testing.T) {
	inBubble(t, Config{}, func(t *testing.T, c *client) {
		wait := c.staggered(time.Second, forced(0, 1, 30000))
		c.Close()
		if err := wait()[0].err; !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("reading ended with %v, want a cut", err)
		}
	})
}

func TestRecord(t *testing.T) {
	inBubble(t, Config{Record: true}, func(t *testing.T, c *client) {
		c.staggered(7*ms, forced(5, 2, 3)+`,"cache_salt":"s"`, `"prompt":""`)()
		got := c.Requests()
		equal(t, "gap", got[1].Arrived.Sub(got[0].Arrived), 7*ms)
		equal(t, "first", fmt.Sprintln(got[0].Prompt, got[0].MaxTokens, got[0].CacheSalt, got[0].Refused), "[5 6] 3 s false\n")
		equal(t, "second", fmt.Sprintln(string(got[1].Body), got[1].Refused), `{"prompt":""} true`+"\n")
	})
}
