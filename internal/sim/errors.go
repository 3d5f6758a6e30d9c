package sim

import (
	"encoding/json"
	"fmt"
	"net/http"
)

// An apiError is vLLM's error object. Its code is also the HTTP status.
type apiError struct {
	Message string  `json:"message"`
	Type    string  `json:"type"`
	Param   *string `json:"param"`
	Code    int     `json:"code"`
}

var errSimulated = &apiError{Message: "Simulated fault", Type: "InternalServerError", Code: http.StatusInternalServerError}

func badRequest(format string, args ...any) *apiError {
	return &apiError{Message: fmt.Sprintf(format, args...), Type: "BadRequestError", Code: http.StatusBadRequest}
}

// invalidBody is a body that fails validation, which vLLM reports as Python text.
func invalidBody(reason string) *apiError {
	message := fmt.Sprintf("[{'type': 'value_error', 'loc': ('body',), 'msg': %q}]", "Value error, "+reason)
	return &apiError{Message: message, Type: "Bad Request", Code: http.StatusBadRequest}
}

func (e *apiError) body() object { return object{"error": e} }

func (e *apiError) write(w http.ResponseWriter) { writeJSON(w, e.Code, e.body()) }

type object = map[string]any

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(marshal(body)) // a client that left needs no answer
}

// marshal encodes the server's own values, none of which can fail to encode.
func marshal(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}
