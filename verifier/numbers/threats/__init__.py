"""docs/format/threats.md, recomputed from the event logs. The launch log's `signs` are never read.

`signs` is "What a cell shows", with `prompts` for cut cells. `claims` is "What threatens a claim".
"""
