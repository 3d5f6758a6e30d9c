package web

import (
	"embed"
	"io/fs"
	"strings"
	"sync"

	"perfdb/internal/output/report"
)

//go:embed assets
var assetFiles embed.FS

// assets are what the dashboard adds to a report's style and script.
var assets = sync.OnceValue(func() report.Assets {
	return report.Assets{Style: joinAssets("assets/*.css"), Script: joinAssets("assets/*.js")}
})

func joinAssets(pattern string) string {
	var joined strings.Builder
	names, _ := fs.Glob(assetFiles, pattern) // the files are in the program
	for _, name := range names {
		content, _ := assetFiles.ReadFile(name)
		joined.Write(content)
	}
	return joined.String()
}
