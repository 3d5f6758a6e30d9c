package endpoint

import (
	"context"
	"fmt"

	"github.com/tidwall/gjson"
)

// Tokenize returns the token ids of text, without the special tokens that the
// server would put around a prompt.
func (c *Client) Tokenize(ctx context.Context, model, text string) ([]int, error) {
	bodies := []map[string]any{
		{"model": model, "prompt": text, "add_special_tokens": false},
		{"content": text}, // llama.cpp, which answers the first with no tokens
	}
	err := fmt.Errorf("%s/tokenize gave no tokens", c)
	for _, body := range bodies {
		reply, refused := c.Post(ctx, "/tokenize", body)
		if refused != nil {
			return nil, refused
		}
		var ids []int
		for _, id := range gjson.GetBytes(reply, "tokens").Array() {
			if id.Type != gjson.Number {
				return nil, err
			}
			ids = append(ids, int(id.Int()))
		}
		if len(ids) > 0 {
			return ids, nil
		}
	}
	return nil, err
}

// CountTokens returns the length of a request's "prompt" or "messages" as the
// server would see it, with special tokens and the chat template.
func (c *Client) CountTokens(ctx context.Context, request map[string]any) (int, error) {
	reply, err := c.Post(ctx, "/tokenize", request)
	if err != nil {
		return 0, err
	}
	if count := gjson.GetBytes(reply, "tokens.#").Int(); count > 0 {
		return int(count), nil
	}
	return 0, fmt.Errorf("%s/tokenize gave no tokens", c)
}
