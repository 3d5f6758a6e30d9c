package prompt

import (
	"encoding/json"
	"errors"
	"fmt"
)

var errNotTools = errors.New(`tools must be a list of {"type": "function", "function": {…}}`)

// parseTools returns a row's tools as the chat route takes them. ShareGPT files
// hold the list as text, and each function without its wrapper.
func parseTools(fields object) ([]any, error) {
	_, value := fields.find("tools", "functions")
	if text, isText := value.(string); isText {
		if json.Unmarshal([]byte(text), &value) != nil {
			return nil, errNotTools
		}
	}
	list, isList := value.([]any)
	if value != nil && !isList {
		return nil, errNotTools
	}
	var tools []any
	for _, tool := range list {
		switch {
		case asObject(tool)["function"] != nil:
			tools = append(tools, tool)
		case asObject(tool)["name"] != nil:
			tools = append(tools, map[string]any{"type": "function", "function": tool})
		default:
			return nil, errNotTools
		}
	}
	return tools, nil
}

// A ToolCall is one that an earlier reply made.
type ToolCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

// parseCalls fills in what servers demand and training data often leaves out.
func parseCalls(value any) (calls []ToolCall) {
	list, _ := value.([]any)
	for i, item := range list {
		function := asObject(item)
		call := ToolCall{Type: "function"}
		call.ID, _ = function["id"].(string)
		if call.ID == "" {
			call.ID = fmt.Sprintf("call%05d", i)
		}
		if function["function"] != nil {
			function = asObject(function["function"])
		}
		call.Function.Name, _ = function["name"].(string)
		call.Function.Arguments = argumentsText(function["arguments"])
		calls = append(calls, call)
	}
	return calls
}

func argumentsText(arguments any) string {
	switch arguments := arguments.(type) {
	case nil:
		return "{}"
	case string:
		return arguments
	}
	encoded, _ := json.Marshal(arguments) // it was read as JSON
	return string(encoded)
}

// toolsOf returns the tools that a row keeps. Unless the route takes tools, it also takes the calls
// out of the messages. isLost is true where something is not sent.
func toolsOf(value any, messages []Message, takesTools bool) (tools []any, isLost bool) {
	tools, err := parseTools(fieldsOf(value))
	if takesTools {
		return tools, err != nil
	}
	isLost = err != nil || tools != nil
	for i := range messages {
		isLost = isLost || messages[i].ToolCalls != nil
		messages[i].ToolCalls = nil
		messages[i].ToolCallID = ""
	}
	return nil, isLost
}
