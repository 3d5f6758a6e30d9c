package record

import (
	"testing"

	"perfdb/schema"
)

func TestAmendingKeepsTheID(t *testing.T) {
	var row schema.Result
	row.OutputTokS = new(100.0)
	row.Extra = `{"gpus":4}`
	var in Input
	before := in.Add(nil, row).Identify(nil)[0].Rows[0]

	run := in.Add(nil, row)
	run.Amend(func(row *schema.Result) {
		row.GPUCount = new(4)
		row.Extra = ""
		row.TP = new(0)
		row.LaunchCmd = "vllm serve m --api-key hunter2"
	})
	after := run.Identify(nil)[0].Rows[0]

	if after.RunID != before.RunID || ValueOr(after.GPUCount, 0) != 4 || after.Extra != "" {
		t.Errorf("run %s became %+v", before.RunID, after)
	}
	if after.TP != nil || after.LaunchCmd != "vllm serve m --api-key <redacted>" {
		t.Errorf("an amendment escapes the rules for rows: %+v", after.Setup)
	}
}
