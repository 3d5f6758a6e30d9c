package store

import (
	"fmt"
	"os"
	"path/filepath"
)

const logsDir = "logs"

// SaveLog keeps the log of a launch that failed, and returns its path. The text
// must hold no secret. Nothing reads it but people, and it is not pushed.
func (w *Warehouse) SaveLog(runID string, repeat int, text string) (string, error) {
	if err := os.MkdirAll(w.path(logsDir), dirMode); err != nil {
		return "", err
	}
	path := filepath.Join(w.path(logsDir), fmt.Sprintf("%s-%d.log", runID, repeat))
	return path, os.WriteFile(path, []byte(text), 0o600)
}
