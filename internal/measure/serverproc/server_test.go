package serverproc

import (
	"testing"
)

func TestALogHasNoSecretThatTheServerWasGiven(t *testing.T) {
	t.Setenv("HF_TOKEN", "inherited-1")
	t.Setenv("VLLM_API_KEY", "inherited-2")
	t.Setenv("KEY", "inherited-3")
	t.Setenv("STORE", "redis://me:inherited-4@store")
	t.Setenv("PLACE", "/etc/keys")
	// The server prints its last argument without the flag that marks it.
	const server = `serve() { for last; do :; done; echo "OSError: $last"; }; `
	for start, want := range map[string]string{
		`serve --api-key typed-1`:                     "<redacted>",
		`serve --api-key one-of-2 'two of $2'`:        "<redacted>",
		`serve --api-key typed"-"2`:                   "<redacted>",
		`HF_TOKEN=typed-3; serve $HF_TOKEN`:           "<redacted>",
		`K=typed-4; serve --api-key $K`:               "<redacted>",
		`serve --api-key "${NOT_SET:-typed-5}"`:       "<redacted>",
		`serve --api-key $KEY`:                        "<redacted>",
		`serve "$HF_TOKEN, $VLLM_API_KEY"`:            "<redacted>, <redacted>",
		`rest=${STORE##*:}; serve ${rest%@*}`:         "<redacted>",
		`serve --hf-token $(: $PLACE) --place $PLACE`: "/etc/keys",
	} {
		s, err := Start(server+start, "", nil)
		if err != nil {
			t.Fatal(err)
		}
		<-s.exited
		if log := s.Log(); log.Text != "OSError: "+want+"\n" || log.FirstError != "OSError: "+want {
			t.Errorf("%s gives %+v", start, log)
		}
		if err := s.Stop(); err != nil {
			t.Error(err)
		}
	}
}
