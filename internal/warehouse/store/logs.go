package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const logsDir = "logs"

// SaveLog keeps the log of a launch that failed, and returns its path.
// Nothing reads it but people, and it is not pushed.
func (w *Warehouse) SaveLog(runID string, repeat int, text string) (string, error) {
	if err := os.MkdirAll(w.path(logsDir), dirMode); err != nil {
		return "", err
	}
	path := filepath.Join(w.path(logsDir), fmt.Sprintf("%s-%d.log", runID, repeat))
	return path, os.WriteFile(path, []byte(w.Secrets.Message(text)), 0o600)
}

// reuniteLogs puts every log where its run is, in the trash or out of it.
func (w *Warehouse) reuniteLogs() error {
	kept := w.path(logsDir)
	trashed := w.path(trashDir, logsDir)
	return errors.Join(w.moveLogs(kept, trashed, Trashed), w.moveLogs(trashed, kept, Stored))
}

func (w *Warehouse) moveLogs(from, to string, ofRuns State) error {
	entries, _ := os.ReadDir(from) // the folder is safe to delete
	var moves renames
	for _, entry := range entries {
		runID, _, _ := strings.Cut(entry.Name(), "-")
		if w.StateOf(runID) == ofRuns {
			moves.add(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name()))
		}
	}
	return moves.apply()
}
