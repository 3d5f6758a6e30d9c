// Package linking keeps DuckDB's C++ symbols out of the program's dynamic symbol table.
//
// DuckDB's Go bindings link with -rdynamic, which exports some 67,000 of them in 10 MB.
// Only an extension that was built to call into its host would use them. Those that DuckDB
// signs bring their own copy of its code, and perfdb loads no other.
package linking

// #cgo linux LDFLAGS: -Wl,--no-export-dynamic
import "C"
