package sql_test

import (
	"fmt"
	"io/fs"
	"log"
	"strings"

	"perfdb/sql"
)

// Read a named query, to adapt it. Its first line says what it answers.
func Example() {
	text, err := fs.ReadFile(sql.Files, "queries/frontier.sql")
	if err != nil {
		log.Fatal(err)
	}
	summary, _, _ := strings.Cut(string(text), "\n")
	fmt.Println(summary)
	// Output: -- The points that no other beats in both output per GPU and speed per user.
}
