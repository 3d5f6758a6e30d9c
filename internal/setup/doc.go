// Package setup works out the columns that say what served a run, from the user's
// word, a launch command and what was observed. Each source gives a partial setup,
// and the first source that knows a column wins. Nothing is guessed without saying
// so in Setup.Origins, and nothing here reaches a server or a process.
//
// After the user's word, the sources rank as follows:
//
//   - engine: /v1/models, the names on /metrics, the launch. These outrank even a
//     stated command, so that simulated rows always say so.
//   - version and commit: /version, system_fingerprint, the image's tag.
//   - model: root in /v1/models, the launch, the served name.
//   - quantization: /server_info, the checkpoint's config.json, the launch, the
//     model's name.
//   - parallel sizes: /metrics, /server_info, the launch, system_fingerprint, and 1
//     where a whole command sets none.
//   - flags and variables: the server's process, the start command, the server's report.
//
// Unify and Recount join a run that an earlier release read only in part to the next
// run of its name. A change in just what the earlier one could not record, such as
// the number of replicas, therefore goes unseen on the first run after an upgrade.
package setup
