package probe

import "perfdb/schema"

func placeRows(t text, pass string, places []place) []schema.Probe {
	rows := make([]schema.Probe, len(places))
	for i, p := range places {
		row := schema.Probe{Text: t.name, Kind: t.kind, Pass: pass, Position: i, TokenID: new(p.id)}
		if len(p.top) > 0 {
			row.Logprob = new(p.logprob)
		}
		for _, c := range p.top {
			row.TopTokenIDs = append(row.TopTokenIDs, c.id)
			row.TopLogprobs = append(row.TopLogprobs, c.logprob)
		}
		rows[i] = row
	}
	return rows
}

func replyRows(t text, pass string, r reply) []schema.Probe {
	rows := placeRows(t, pass, r.places)
	if len(rows) == 0 {
		rows = []schema.Probe{{Text: t.name, Kind: t.kind, Pass: pass}}
	}
	rows[0].PromptID = schema.HashID(t.plain, r.promptTokens, r.prompt)
	rows[len(rows)-1].FinishReason = r.finishReason
	return rows
}

func failedRow(t text, pass string, err error) schema.Probe {
	return schema.Probe{Text: t.name, Kind: t.kind, Pass: pass, Error: err.Error()}
}
