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

		`bash -c "redis-cli -a k3y ping; vllm serve m -tp 2"`: "bash -c 'vllm serve m -tp 2'",

		"redis-cli -h cache -a k3y flushall\n./serve.sh": "./serve.sh",

		"pkill -f 'vllm serve' || true\nsudo pgrep -f vllm.entrypoints.openai.api_server\nvllm serve m -tp 2": "" +
			"vllm serve m -tp 2",

		"(export VLLM_USE_V1=0; python prepare.py)\nvllm serve m": "vllm serve m",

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
}

func TestAScriptWithoutOneClearServerSaysSo(t *testing.T) {
	unknown := mustParse(t, "redis-cli -a k3y ping; other -b k3y")
	if unknown.Text != trimmedMark || len(unknown.Flags) > 0 || len(unknown.Doubts) != 1 {
		t.Errorf("%+v", unknown)
	}
	either := mustParse(t, "if small; then vllm serve a; else vllm serve b -tp 2; fi")
	if len(either.Doubts) != 1 || !strings.Contains(either.Doubts[0], "several servers") {
		t.Errorf("%+v", either)
	}
	if replicas := mustParse(t, "vllm serve a --port 1 &\nvllm serve a --port 2"); len(replicas.Doubts) > 0 {
		t.Errorf("%+v", replicas)
	}
}
