package view

import (
	"strings"
	"testing"

	"perfdb/internal/test/rowtest"
	"perfdb/schema"
)

func TestLabelsSayWhatTellsSetupsApart(t *testing.T) {
	const long = "results_dsr1_1k8k__agg_dsr1_1k8k/deepseek-r1-0528-"
	for _, test := range []struct {
		setups      []string
		full, brief string
	}{
		{[]string{"name=ref tp=8", "name=tuned tp=4"}, "ref|tuned", "ref|tuned"},
		{
			[]string{"name=grid gpu_count=2 flags.max-num-seqs=64", "name=grid gpu_count=2 flags.max-num-seqs=256", "name=grid gpu_count=4 flags.max-num-seqs=64"},
			"grid (2 GPUs max-num-seqs=64)|grid (2 GPUs max-num-seqs=256)|grid (4 GPUs max-num-seqs=64)",
			"2 GPUs max-num-seqs=64|2 GPUs max-num-seqs=256|4 GPUs max-num-seqs=64",
		},
		{
			[]string{"name=" + long + "a gpu=H200 tp=8 gpu_count=8 quantization=fp8", "name=" + long + "b gpu=B200 tp=4 gpu_count=4 quantization=fp4"},
			long + "a|" + long + "b", "H200 tp8 fp8|B200 tp4 fp4",
		},
		{[]string{"name=" + long + "rep1/raw", "name=" + long + "rep2/raw"}, long + "rep1/raw|" + long + "rep2/raw", "rep1|rep2"},
		{[]string{"name=a flags.block-size=32", "name=a", "name=b"}, "a (block-size=32)|a (block-size unset)|b", "a (block-size=32)|a (block-size unset)|b"},
		{[]string{"name=a tags.pr=7", "name=a tags.pr=8"}, "a (pr=7)|a (pr=8)", "pr=7|pr=8"},
	} {
		var diary rowtest.Diary
		var rows []schema.Result
		for _, setup := range test.setups {
			rows = append(rows, diary.Select(setup + " output_tok_s=1").Rows[0])
		}
		if got := strings.Join(Labels(rows), "|"); got != test.full {
			t.Errorf("the labels are %s, want %s", got, test.full)
		}
		if got := strings.Join(BriefLabels(rows), "|"); got != test.brief {
			t.Errorf("the brief labels are %s, want %s", got, test.brief)
		}
	}
}

func TestAnIDIsTheLastResort(t *testing.T) {
	rows := []schema.Result{{Run: schema.Run{Name: "a", RunID: "6b4dc7bb00000000"}}, {Run: schema.Run{Name: "a", RunID: "0123456700000000"}}}
	if got := Labels(rows)[0]; got != "a (run 6b4dc7bb)" {
		t.Errorf("with nothing else to go by, the label is %q", got)
	}
	rows[0].Host, rows[1].Host = "east", "west"
	if got := Labels(rows)[0]; got != "a (east)" {
		t.Errorf("the label is %q", got)
	}
}
