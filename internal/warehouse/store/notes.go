package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"perfdb/schema"
)

// What a warehouse notes about sharing.
const (
	remoteFile = "REMOTE"  // the URL that push and pull use by default
	remotesDir = "remotes" // a file for each remote that was used, with its RemoteState
)

// Remote returns the remembered URL, or "".
func (w *Warehouse) Remote() (string, error) {
	text, err := os.ReadFile(w.path(remoteFile))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return strings.TrimSpace(string(text)), err
}

// SetRemote remembers a URL.
func (w *Warehouse) SetRemote(address string) error {
	if err := w.create(); err != nil {
		return w.explain(err)
	}
	return w.explain(renameio.WriteFile(w.path(remoteFile), []byte(address+"\n"), fileMode, renameio.WithTempDir(w.dir)))
}

// A RemoteState is what a warehouse last saw of a remote.
type RemoteState string

// The states. That of a remote which it has never used is "".
const (
	RemoteEmpty RemoteState = "empty"
	RemoteInUse RemoteState = "in use"
)

// Knows returns what NoteRemote was last told. Perfdb 0.1.0 noted only the remembered URL.
func (w *Warehouse) Knows(address string) RemoteState {
	text, err := os.ReadFile(w.path(remotesDir, schema.HashID(address)))
	if err == nil {
		return RemoteState(strings.TrimSpace(string(text)))
	}
	if remembered, _ := w.Remote(); remembered == address { // unread, it says nothing
		return RemoteInUse
	}
	return ""
}

// NoteRemote keeps a remote's state.
func (w *Warehouse) NoteRemote(address string, state RemoteState) error {
	if w.Knows(address) == state {
		return nil
	}
	if err := os.MkdirAll(w.path(remotesDir), dirMode); err != nil {
		return err
	}
	path := w.path(remotesDir, schema.HashID(address))
	return renameio.WriteFile(path, []byte(state+"\n"), fileMode, renameio.WithTempDir(w.dir))
}

// LacksNote returns the file whose presence says that a run's rows of a table are not
// expected here. Samples have no note of their own, and go by that of the requests.
func (w *Warehouse) LacksNote(table, runID string) string { return w.path(lackingDir(table), runID) }

func lackingDir(table string) string { return "without-" + table }

// noteLacking takes run ids by table.
func (w *Warehouse) noteLacking(lacking map[string][]string) error {
	for table, runIDs := range lacking {
		dir := w.path(lackingDir(table))
		err := os.MkdirAll(dir, dirMode)
		for _, runID := range runIDs {
			if err == nil {
				err = os.WriteFile(w.LacksNote(table, runID), nil, fileMode)
			}
		}
		if err == nil {
			err = syncPath(dir)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// The folders that a remote has, and a warehouse has not.
const (
	LogDir     = "log"
	UploadsDir = "uploads"
)

// IsRemote reports whether runs are pushed to dir. It reads as a warehouse, but follows its log.
func IsRemote(dir string) bool {
	return exists(filepath.Join(dir, LogDir)) && exists(filepath.Join(dir, UploadsDir))
}

// IsWarehouse reports whether perfdb has stored runs in dir itself, as opposed
// to having pushed them there.
func IsWarehouse(dir string) bool { return exists(filepath.Join(dir, lockFile)) && !IsRemote(dir) }

// Abandoned lists the folders in staging/ that no process holds. After Recover,
// they are those that it could not finish.
func (w *Warehouse) Abandoned() []string {
	var dirs []string
	for _, space := range w.abandoned() {
		dirs = append(dirs, space.dir)
	}
	return dirs
}

// Check decodes a run's file of one table. Without one, the error is fs.ErrNotExist.
func (w *Warehouse) Check(table, runID string) error {
	if err := checkRunID(runID); err != nil {
		return err
	}
	_, err := checkFile(w.dir, table, runID, nil)
	return err
}

// PathOf says where a run's file of one table belongs.
func (w *Warehouse) PathOf(table, runID string) string { return runFile(w.dir, table, runID) }
