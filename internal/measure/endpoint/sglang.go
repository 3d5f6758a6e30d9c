package endpoint

import (
	"context"

	"github.com/tidwall/gjson"
)

// SGLangInfo returns SGLang's settings and the route that gave them, or nothing.
// They may hold the server's secrets.
func (c *Client) SGLangInfo(ctx context.Context) (info gjson.Result, route string) {
	for _, route := range []string{"/server_info", "/get_server_info"} {
		body, err := c.Get(ctx, route)
		if info := gjson.ParseBytes(body); err == nil && gjson.ValidBytes(body) && info.IsObject() {
			return info, route
		}
	}
	return gjson.Result{}, ""
}
