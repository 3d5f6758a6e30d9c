package endpoint

import (
	"context"
	"fmt"

	"github.com/tidwall/gjson"
)

// A Model is one entry of /v1/models.
type Model struct {
	ID      string // the served name
	Root    string // the checkpoint's name or path, where the server says
	Parent  string // set on a LoRA adapter
	OwnedBy string // usually the engine
	MaxLen  int    // the context limit in tokens; 0 if unknown

	HasContextWindow bool // the limit has the name that Dynamo gives it
}

// Models lists what the server serves.
func (c *Client) Models(ctx context.Context) ([]Model, error) {
	body, err := c.Get(ctx, "/v1/models")
	if err != nil {
		return nil, err
	}
	entries := gjson.GetBytes(body, "data")
	if !entries.IsArray() {
		return nil, fmt.Errorf("%s/v1/models is not a list of models", c)
	}
	var models []Model
	for _, entry := range entries.Array() {
		models = append(models, Model{
			ID:      entry.Get("id").String(),
			Root:    entry.Get("root").String(),
			Parent:  entry.Get("parent").String(),
			OwnedBy: entry.Get("owned_by").String(),
			MaxLen: int(max(entry.Get("max_model_len").Int(), entry.Get("meta.n_ctx").Int(),
				entry.Get("context_window").Int())),
			HasContextWindow: entry.Get("context_window").Exists(),
		})
	}
	return models, nil
}
