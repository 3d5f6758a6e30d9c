package store

import (
	"errors"
	"os"
	"path/filepath"
)

// Locate chooses the warehouse's folder: the --db flag, else PERFDB_DB, else the
// nearest .perfdb folder from workDir upward, else the user's data directory.
func Locate(flag, workDir string, getenv func(string) string) (string, error) {
	if flag != "" {
		return flag, nil
	}
	if dir := getenv("PERFDB_DB"); dir != "" {
		return dir, nil
	}
	for dir := workDir; ; dir = filepath.Dir(dir) {
		nearest := filepath.Join(dir, ".perfdb")
		if info, err := os.Stat(nearest); err == nil && info.IsDir() {
			return nearest, nil
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	if data := getenv("XDG_DATA_HOME"); filepath.IsAbs(data) {
		return filepath.Join(data, "perfdb"), nil
	}
	if home := getenv("HOME"); home != "" {
		return filepath.Join(home, ".local", "share", "perfdb"), nil
	}
	return "", errors.New("no place for a warehouse, since HOME is not set; name a folder with --db")
}
