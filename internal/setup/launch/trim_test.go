package launch

import (
	"maps"
	"strings"
	"testing"
)

func TestOnlyTheServersPartOfAScriptIsKept(t *testing.T) {
	for script, want := range map[string]string{
		"cd x; ./serve.sh --max-num-seqs 4; echo done": "./serve.sh --max-num-seqs 4",

		"#!/bin/bash\nvault-cli unlock k3y-1\nexport MYSTERY=k3y-2 VLLM_USE_V1=1 HF_TOKEN=k3y-3\nTP=2\n" +
			"vllm serve org/m -tp $TP --chat-template \"$HF_TOKEN\" >log &\nnotify k3y-4": "HF_TOKEN=<redacted> " +
			"VLLM_USE_V1=1 vllm serve org/m -tp 2 --chat-template <redacted>",

		"export MYSTERY=k3y\nvllm serve org/m": "vllm serve org/m",

		"login k3y\ncat >o.yaml <<EOF\nmax-num-seqs: 4\nEOF\nvllm serve m --config o.yaml": "cat > o.yaml <<'EOF'\n" +
			"max-num-seqs: 4\nEOF\nvllm serve m --config o.yaml",

		"if true; then login k3y; fi\npython -m dynamo.frontend &\npython -m dynamo.vllm --model m": "" +
			"python -m dynamo.frontend\npython -m dynamo.vllm --model m",

		"export X=1; login k3y; docker run -e X vllm/vllm-openai m": "X=1 docker run -e X vllm/vllm-openai m",
	} {
		command := mustParse(t, script)
		if got := strings.TrimSuffix(command.Text, "\n"+trimmedMark); got != want || got == command.Text {
			t.Errorf("%s\ngot  %q\nwant %q", script, command.Text, want)
		}
		again := mustParse(t, command.Text)
		if again.Text != command.Text || again.Model != command.Model || again.Engine != command.Engine ||
			!maps.Equal(again.Flags, command.Flags) {
			t.Errorf("%s\nis read as %+v\nand what is kept as %+v", script, command, again)
		}
	}
}

func TestAScriptThatIsAllTheServersStaysAsTyped(t *testing.T) {
	const script = "export VLLM_USE_V1=1\nTP=${TP:-2}\nvllm serve org/m \\\n  -tp $TP"
	if got := mustParse(t, script).Text; got != script {
		t.Errorf("got %q", got)
	}
	const unknown = "git -C repo show abc:serve.sh | sh"
	if got := Trim(unknown); got != unknown {
		t.Errorf("got %q", got)
	}
}
