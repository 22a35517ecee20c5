"""The organize run: from past sessions to facts, candidates, the brief and shards.

`run` has the steps in their order, and is the place to start reading. `series` repeats it while there is a `backlog`.

- Reading: `selecting` picks the sessions, `batches` cuts what is new in them to size, and `material` adds what the
  memory knows already. The `ledger` remembers how far each session has been read.
- Asking: `requests` makes a request of a batch. The model answers it (`asking`, `calling`), or the caller (`tickets`).
- Sizing: `overflow` tells that a request was too large, `limits` remembers it, and `fitting` makes the next one fit.
- Applying: `reply` reads the answer. `proposals` and `brief` check it against the `evidence`, and write what passes.
- Sharding: `sharding` asks the policy, `moving` moves the records, and `shard_summary` lists the shards.
"""
