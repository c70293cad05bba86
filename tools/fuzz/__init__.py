"""A differential fuzzer for compass. docs/testing.md says how to use it.

`choices` is the only source of randomness. `values`, `loops`, `statements` and `fills` turn choices
into a kernel, spelt by `syntax`; `program` wraps it and `driver` writes the calls that feed it.
`compare` builds and runs batches of programs, `shrink` reduces one that differs, and `tally` counts
what ran.
"""
